//! The wall time of Docker's own commands, with drainit as ENTRYPOINT and with `--init`.

use crate::Effort;
use crate::table::{self, interleaved};
use crate::timed::{millis, now};
use support::image::Image;
use support::stress::tiny;
use support::{eventually, output};

fn time(work: impl FnOnce() -> String) -> f64 {
    let start = now();
    work();
    millis(start, now())
}

pub fn run(effort: Effort) {
    let sandbox = tiny::sandbox();
    let image = Image::build(&sandbox);
    let inits: [(&str, &[&str]); 3] =
        [("none", &[]), ("`--init`", &["--init"]), ("drainit", &["--entrypoint=/drainit"])];
    let runs = effort.pick(3, 31);
    let figures = interleaved(&inits, runs, |(_, options)| {
        let run = time(|| output(image.run(options).args(["/tiny", "exit", "0"])));
        image.docker(&["rm"]);

        output(
            image
                .run(&[options, &["--detach"][..]].concat())
                .args("/tiny catch say ready serve exit 7".split(' ')),
        );
        eventually("the app", || image.docker(&["logs"]).contains("ready").then_some(()));
        let stop = time(|| image.docker(&["stop"]));
        assert_eq!(image.docker(&["wait"]), "7\n");
        image.docker(&["rm"]);
        [run, stop]
    });
    table::head(
        &format!("Docker, median of {runs}, ms"),
        &[&[""], &inits.map(|(name, _)| name)[..]].concat(),
    );
    table::row("`docker run` of an app that exits at once", table::cells(&figures[0], 0));
    table::row("`docker stop` of an app that handles TERM", table::cells(&figures[1], 0));
}
