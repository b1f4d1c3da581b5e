//! Real launchers under tini and drainit, and the time that drainit adds to each stop.
//! `ONLY=nginx,npm` picks rows by name, and `VERBOSE=1` lists each stop's signals and exits.

use crate::trace::{Event, Trace};
use crate::{Effort, table};
use libc::{SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGWINCH};
use support::real::{Init, Remedy, Row, Stop, rows};

const BUDGET_MS: f64 = 50.0;
const STOP_SIGNALS: [i32; 5] = [SIGTERM, SIGINT, SIGQUIT, SIGUSR1, SIGWINCH];

/// A stop, and its events from the request to the exit of PID 1.
fn traced(trace: &Trace, row: &Row, init: Init) -> (Stop, Vec<Event>) {
    let stop = row.stop(init);
    let mut events = trace.take();
    let is_request = |event: &Event| {
        event.sent.as_ref().is_some_and(|(signal, to)| {
            *signal == row.request && ["drainit", "tini-static"].contains(&to.name.as_str())
        })
    };
    events.drain(..events.iter().position(is_request).expect("the request is in the trace"));
    let pid1 = events[0].sent.as_ref().unwrap().1.pid;
    events
        .truncate(1 + events.iter().position(|event| event.by.pid == pid1 && event.sent.is_none()).unwrap());
    if std::env::var_os("VERBOSE").is_some() {
        eprintln!("{}: {:?}\n{}", row.name, stop.loss, stop.summary());
        for Event { at, by, sent } in &events {
            let what = match sent {
                Some((SIGCHLD, _)) => continue,
                Some((signal, to)) => format!("sends {signal} to {} {}", to.name, to.pid),
                None => "ends".into(),
            };
            eprintln!("    {:7.1} {} {} {what}", at - events[0].at, by.name, by.pid);
        }
    }
    (stop, events)
}

/// In milliseconds: from the request to the app's signal; drainit's share of that; and to the end of drainit,
/// from that of the app and from that of the last process.
fn times(row: &Row, events: &[Event]) -> Option<[f64; 4]> {
    let (request, exit) = (events.first()?, events.last()?);
    let signals = || events.iter().filter_map(|event| Some((event, event.sent.as_ref()?)));
    let stops = || signals().filter(|(_, (signal, _))| STOP_SIGNALS.contains(signal));
    let (to_app, (_, app)) = stops().find(|(_, (_, to))| to.name.starts_with(row.app))?;
    // Where a launcher passes the signal on, the time that it takes is its own.
    let (ours, _) = stops().rfind(|(event, _)| event.by.pid == exit.by.pid && event.at <= to_app.at)?;
    let ends = || events.iter().filter(|event| event.sent.is_none() && event.by.pid != exit.by.pid);
    let preceded = ends().rfind(|end| row.after == Some(&end.by.name) && end.at <= ours.at);
    // The clients are outside the namespace.
    let last = ends().rfind(|end| !["curl", "cgi-fcgi"].contains(&end.by.name.as_str()))?;
    let app_end = ends().find(|end| end.by.pid == app.pid)?;
    Some([
        to_app.at - request.at,
        ours.at - preceded.unwrap_or(request).at,
        exit.at - app_end.at,
        exit.at - last.at,
    ])
}

pub fn run(effort: Effort) {
    let trace = Trace::start();
    let rows = rows();
    table::head(
        "Real launchers, stopped with work in flight",
        &[
            "Launcher",
            "tini",
            "drainit",
            "To the app's signal, ms",
            "Of which drainit's",
            "From the app's end to drainit's, ms",
            "Of which after the last process",
        ],
    );
    let (mut clean, mut worst) = ([0; 2], [0.0_f64; 2]);
    for row in &rows {
        let tini = traced(&trace, row, Init::Tini).0.loss;
        let remedied = row.remedied();
        let stops: Vec<_> =
            (0..effort.pick(1, 3)).map(|_| traced(&trace, &remedied, Init::Drainit)).collect();
        let fault = stops.iter().find_map(|(stop, _)| row.fault(stop));
        let times: Option<Vec<_>> = stops.iter().map(|(_, events)| times(row, events)).collect();
        let times =
            times.map(|times| [0, 1, 2, 3].map(|figure| table::median(times.iter().map(|run| run[figure]))));

        clean[0] += usize::from(tini.is_none());
        clean[1] += usize::from(fault.is_none() && row.remedy.is_none());
        // An option that is a remedy holds the signal back on purpose.
        if let Some([_, signal, _, exit]) = times
            && !matches!(row.remedy, Some(Remedy::Options(_)))
        {
            worst = [worst[0].max(signal), worst[1].max(exit)];
        }
        let ok = match row.remedy {
            None => "ok".into(),
            Some(Remedy::Options(options)) => format!("ok with {}", table::code(&options.join(" "))),
            Some(Remedy::Script(_)) => "ok once configured".into(),
        };
        let results = [tini.unwrap_or("ok".into()), fault.unwrap_or(ok)];
        let times = times.map_or(vec!["-".into(); 4], |times| table::cells(&times, 1));
        table::row(row.name, results.into_iter().chain(times));
    }
    let [signal, exit] = worst.map(|ms| format!("{ms:.1}"));
    let title = format!("**Clean stops of {}, and the worst times** (budget: {BUDGET_MS} ms)", rows.len());
    table::row(
        &title,
        [clean[0].to_string(), clean[1].to_string(), String::new(), signal, String::new(), exit],
    );
}
