//! Which parents read the output of a child.

use super::source::{ChannelEnd, Reading, Source};
use crate::facts::process::{Asleep, Channel, Tap};
use crate::facts::tree::Tree;

/// A launcher and its app are among the first processes; a server may have thousands of workers.
const MOST_PROCESSES: usize = 64;

pub fn read(source: &mut impl Source, tree: &mut Tree) -> Reading<()> {
    let parents = tree.living().map(|(index, _)| index).filter(|&index| tree.has_children(index));
    let mut allowance = MOST_PROCESSES;
    for index in Vec::from_iter(parents.take(MOST_PROCESSES)) {
        let (pid, mut ends, mut taps) = (tree[index].pid(), None, Vec::<Tap>::new());
        let children = Vec::from_iter(tree.children(index).take(allowance).map(|(_, child)| child.pid()));
        allowance -= children.len();
        for writer in children {
            let outputs = source.outputs(writer)?;
            if ends.is_none() && outputs.as_ref().is_none_or(|outputs| !outputs.is_empty()) {
                ends = Some(source.channel_ends(pid)?);
            }
            let ends = ends.as_deref().unwrap_or_default();
            let channels = match outputs {
                Some(outputs) => {
                    Vec::from_iter(outputs.into_iter().filter_map(|output| source.reading_end(output)))
                }
                None => inputs(source, ends),
            };
            for channel in channels {
                let mut ends = ends.iter().filter(|end| end.channel.is_socket || !end.is_for_writing);
                if let Some(end) = ends.find(|end| end.channel == channel)
                    && taps.iter().all(|tap| tap.channel != channel)
                {
                    let unread =
                        (!end.channel.is_socket).then(|| source.unread_in_pipe(pid, end.fd)).flatten();
                    taps.push(Tap { fd: end.fd, channel: end.channel, writer, unread });
                }
            }
        }
        // Whether both have written before tells a parent that passes on its child's lines.
        if let (&[tap], Asleep::OnEmptyPipe) = (&taps[..], tree[index].asleep()) {
            for index in [index].into_iter().chain(tree.find(tap.writer)) {
                let write_count = source.write_count(tree[index].pid())?;
                tree[index].details.iter_mut().for_each(|details| details.write_count = write_count);
            }
        }
        tree[index].taps = taps;
    }
    Ok(())
}

/// A child that has changed its user hides its descriptors, so it may write to any that its parent opened to read.
fn inputs(source: &mut impl Source, ends: &[ChannelEnd]) -> Vec<Channel> {
    let is_written = |channel: Channel| ends.iter().any(|end| end.channel == channel && end.is_for_writing);
    let channels = ends.iter().filter(|end| end.fd > 2).map(|end| end.channel);
    channels
        .filter(
            |&channel| {
                if channel.is_socket { source.reading_end(channel).is_some() } else { !is_written(channel) }
            },
        )
        .collect()
}
