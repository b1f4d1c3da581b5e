//! What `--rehearse` adds when stderr is a terminal: progress and colour.

use support::Sandbox;
use support::pty::Console;

const COUNTERS: [&str; 2] = ["waiting0.", "stopping0."];

/// What the terminal showed of a rehearsal that passed.
fn rehearse(command: &str) -> String {
    let sandbox = Sandbox::new();
    let mut console = Console::bash(&sandbox);
    console.enter(command);
    let (code, shown) = console.prompt();
    assert_eq!(code, 0, "{shown}");
    shown
}

fn shows_progress(shown: &str) -> bool {
    COUNTERS.iter().all(|counter| shown.replace(' ', "").contains(counter))
}

fn has_colour(shown: &str) -> bool {
    shown
        .split("\x1b[")
        .skip(1)
        .any(|rest| rest.trim_start_matches(|c| "0123456789;".contains(c)).starts_with('m'))
}

#[test]
fn a_terminal_gets_progress_and_colour() {
    for variable in ["", "NO_COLOR="] {
        let shown = rehearse(&format!("{variable} drainit --rehearse -e 7 app 1500"));
        assert!(shows_progress(&shown) && has_colour(&shown), "{shown:?}");
        assert!(shown.contains("32mPASS"), "{shown:?}");
    }
}

#[test]
fn no_color_leaves_only_the_progress() {
    let shown = rehearse("NO_COLOR=1 drainit --rehearse -e 7 app 1500");
    assert!(shows_progress(&shown) && !has_colour(&shown), "{shown:?}");
}

#[test]
fn a_pipe_and_json_get_neither() {
    for command in ["drainit --rehearse -e 7 app 2>&1 | cat", "drainit --rehearse -e 7 --log-format json app"]
    {
        let shown = rehearse(command);
        assert!(shown.contains("handled") && !shown.contains(['\x1b', '\r']), "{shown:?}");
    }
}

/// tmux plays the terminal, so this is the screen as a person sees it.
#[test]
fn progress_does_not_run_into_the_apps_lines() {
    let pane = "drainit --rehearse -e 7 app; echo over; sleep 120";
    let ended = "timeout 60 sh -c 'until tmux -S socket capture-pane -p | grep -q ^over; do sleep .1; done'";
    let script =
        format!("tmux -S socket new -d -x 80 -y 40 '{pane}'; {ended}; tmux -S socket capture-pane -p");
    let screen = Sandbox::new().run(&["sh", "-c", &script]).stdout;
    let first_column = screen.lines().filter_map(|line| line.split("  ").next());
    let said: Vec<_> = first_column.filter(|text| text.starts_with("app ")).collect();
    assert_eq!(said, ["app ready", "app got TERM", "app done"], "{screen}");
}
