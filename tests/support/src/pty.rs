//! A real pseudo-terminal, with the test at the keyboard.

use super::{Run, Sandbox, eventually, output};
use nix::fcntl::OFlag;
use nix::pty::{PtyMaster, grantpt, posix_openpt, ptsname_r, unlockpt};
use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::process::Command;

pub const CTRL_C: &str = "\x03";
pub const CTRL_D: &str = "\x04";
pub const CTRL_Z: &str = "\x1a";
pub const CTRL_BACKSLASH: &str = "\x1c";

pub struct Pty {
    /// `None` after a hang-up.
    master: Option<PtyMaster>,
    slave: File,
    path: String,
    shown: Vec<u8>,
    /// How much of `shown` `expect` has passed.
    seen: usize,
}

impl Default for Pty {
    fn default() -> Pty {
        Pty::new()
    }
}

impl Pty {
    /// 24 rows of 200 columns.
    pub fn new() -> Pty {
        let flags = OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK;
        let master = posix_openpt(flags).unwrap();
        grantpt(&master).and_then(|()| unlockpt(&master)).unwrap();
        let path = ptsname_r(&master).unwrap();
        let slave = File::options().read(true).write(true).custom_flags(libc::O_NOCTTY).open(&path).unwrap();
        let pty = Pty { master: Some(master), slave, path, shown: Vec::new(), seen: 0 };
        pty.stty(&["rows", "24", "cols", "200"]);
        pty
    }

    /// Makes this terminal the command's stdio, but not its controlling terminal.
    pub fn attach<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let slave = || self.slave.try_clone().unwrap();
        command.stdin(slave()).stdout(slave()).stderr(slave())
    }

    /// What a session leader, such as `Sandbox::pid1`'s, executes to become `argv`
    /// with this as its stdio and its controlling terminal.
    pub fn controlling<'a>(&'a self, argv: &[&'a str]) -> Vec<&'a str> {
        [&["sh", "-c", r#"TERM=xterm exec "$@" <>"$0" >&0 2>&0"#, &self.path], argv].concat()
    }

    /// Each change of `rows` or `cols` raises one SIGWINCH.
    pub fn stty(&self, arguments: &[&str]) -> String {
        output(Command::new("stty").args(["-F", &self.path]).args(arguments))
    }

    pub fn press(&mut self, keys: &str) {
        self.master.as_mut().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    /// As when the window is closed.
    pub fn hang_up(&mut self) {
        self.master = None;
    }

    /// All that has been shown so far, echo and escape sequences too.
    pub fn transcript(&mut self) -> String {
        if let Some(master) = &mut self.master {
            // It keeps what it read before it would block.
            let _ = master.read_to_end(&mut self.shown);
        }
        String::from_utf8_lossy(&self.shown).into_owned()
    }

    /// Waits for the text, and returns what came between the last one expected and it.
    #[track_caller]
    pub fn expect(&mut self, text: &str) -> String {
        let from = self.seen;
        let length = eventually(&format!("{text:?} on the terminal"), || {
            self.transcript();
            self.shown[from..].windows(text.len()).position(|window| window == text.as_bytes())
        });
        self.seen += length + text.len();
        String::from_utf8_lossy(&self.shown[from..from + length]).into_owned()
    }
}

impl Drop for Pty {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("The terminal showed:\n{}", self.transcript().replace('\x1b', "^[").replace('\r', ""));
        }
    }
}

/// A namespace with a controlling terminal.
pub struct Console {
    pub run: Run,
    pub pty: Pty,
}

/// Its prompt shows the last exit code.
pub const BASH: [&str; 5] = ["env", "PS1=<$?> ", "bash", "--norc", "-i"];

impl Console {
    /// Runs `argv` as PID 1, as `docker run -it` does.
    pub fn pid1(sandbox: &Sandbox, argv: &[&str]) -> Console {
        let pty = Pty::new();
        Console { run: sandbox.start(&pty.controlling(argv)), pty }
    }

    /// A terminal window at its first prompt: bash leads the session, and PID 1 runs `tail` after it.
    pub fn bash(sandbox: &Sandbox) -> Console {
        let pty = Pty::new();
        let init = vec!["sh", "-c", r#"setsid "$@"; timeout 120 tail -f /dev/null"#, "sh"];
        let mut console = Console { run: sandbox.start(&[init, pty.controlling(&BASH)].concat()), pty };
        console.prompt();
        console
    }

    /// Types a command at bash's prompt, and waits until the line editor has let go of the terminal.
    #[track_caller]
    pub fn enter(&mut self, command: &str) {
        self.pty.press(&format!("{command}\n"));
        self.pty.expect("\x1b[?2004l\r");
    }

    /// Waits for bash's prompt. Returns the exit code in it, and what came before it.
    #[track_caller]
    pub fn prompt(&mut self) -> (i32, String) {
        let shown = self.pty.expect("\x1b[?2004h<").replace("\r\n", "\n");
        (self.pty.expect("> ").parse().unwrap(), shown)
    }
}
