//! The two DNS messages of a look-up (RFC 1035, section 4).

use std::net::IpAddr;

/// The record types A and AAAA.
pub const IPV4: u8 = 1;
pub const IPV6: u8 = 28;
const HEADER: usize = 12;
const NO_SUCH_NAME: u8 = 3;

/// One question, with recursion desired.
pub fn question(id: u16, name: &str, kind: u8) -> Vec<u8> {
    let [high, low] = id.to_be_bytes();
    let mut message = vec![high, low, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0];
    for label in name.split('.').filter(|label| !label.is_empty()) {
        message.push(label.len() as u8);
        message.extend_from_slice(label.as_bytes());
    }
    message.extend_from_slice(&[0, 0, kind, 0, 1]);
    message
}

/// `None` if the server failed, or this is no answer to that question. Aliases are passed over,
/// since the server has followed them. Of a truncated answer, the records that are whole count.
pub fn read_answer(question: &[u8], answer: &[u8], found: &mut Vec<IpAddr>) -> Option<()> {
    let (head, mut records) = answer.split_at_checked(question.len())?;
    let [_, _, flags, code, _, _, _, count, ..] = *head else { return None };
    let is_its = head[..2] == question[..2] && head.get(HEADER..)?.eq_ignore_ascii_case(&question[HEADER..]);
    if !is_its || flags < 0x80 || !matches!(code & 0xf, 0 | NO_SUCH_NAME) {
        return None;
    }
    for _ in 0..count {
        let Some((kind, data)) = take_record(&mut records) else { break };
        match kind {
            [0, IPV4] => found.push(<[u8; 4]>::try_from(data).ok()?.into()),
            [0, IPV6] => found.push(<[u8; 16]>::try_from(data).ok()?.into()),
            _ => {}
        }
    }
    Some(())
}

/// A record's type and data.
fn take_record<'a>(records: &mut &'a [u8]) -> Option<([u8; 2], &'a [u8])> {
    // A name is a series of labels, which ends with an empty one or with a pointer of two bytes.
    let mut at = 0;
    while let length @ 1..64 = *records.get(at)? {
        at += usize::from(length) + 1;
    }
    at += if records[at] == 0 { 1 } else { 2 };
    let (&[kind_high, kind_low, .., high, low], rest) = records.get(at..)?.split_first_chunk::<10>()?;
    let (data, rest) = rest.split_at_checked(u16::from_be_bytes([high, low]).into())?;
    *records = rest;
    Some(([kind_high, kind_low], data))
}
