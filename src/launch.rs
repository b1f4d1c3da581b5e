//! Starting COMMAND and the hooks, and saying why COMMAND did not start.

use crate::config::{Config, EXIT_VARIABLES, Hook, Peer, Scope};
use crate::facts::ending::{CANNOT_RUN, NOT_FOUND};
use crate::facts::event::Place;
use crate::facts::http::Reply;
use crate::facts::note::HookKind;
use crate::facts::process::{Name, Pid, Status, Who};
use crate::http::exchange::Exchange;
use crate::http::template;
use crate::report::ending::cause_name;
use crate::report::exec;
use crate::report::log::{Level, Line};
use crate::report::words::quoted;
use crate::sys::entry::List;
use crate::sys::load::Keeper;
use crate::sys::messenger::Standing;
use crate::sys::spawn::{self, Group, Program};
use crate::sys::{files, helper, mark, variables};
use crate::text::base_name;
use nix::errno::Errno;
use nix::unistd::{AccessFlags, access};
use std::ffi::{CStr, CString};

pub struct Launcher<'a> {
    config: &'a Config,
    environment: List,
    place: Place,
    /// COMMAND's file, once it has started. It holds from any working directory.
    path: Vec<u8>,
    /// The HTTP hook that started last.
    exchange: Option<Exchange>,
}

impl<'a> Launcher<'a> {
    pub fn new(config: &'a Config, environment: List, place: Place) -> Launcher<'a> {
        Launcher { config, environment, place, path: Vec::new(), exchange: None }
    }

    /// The running COMMAND, or else the exit code and what there is to say.
    pub fn command(&mut self) -> Result<Who, (u8, Option<Line>)> {
        let Some(name) = self.config.command.first().map(|name| name.to_bytes()) else {
            return Err((0, None));
        };
        let search_path = self.config.search_path;
        let failed = |path: Option<&CStr>, errno| {
            (
                spawn::exit_code(errno),
                Some(failure(exec::explain(name, path.map(CStr::to_bytes), errno, search_path))),
            )
        };
        let path = files::find_program(name, search_path).map_err(|errno| failed(None, errno))?;
        let program = Program {
            path: &path,
            arguments: &self.config.command,
            environment: self.environment,
            listen_pid: self.config.listen_pid == Some(self.place.pid as u64),
            group: match (self.config.peer, self.config.scope) {
                _ if self.place.terminal_group.is_some() => Group::Shared,
                (Some(Peer::DumbInit), Scope::Group) => Group::Session,
                (Some(Peer::DumbInit), Scope::Child) => Group::Shared,
                _ => Group::Own,
            },
        };
        let pid = spawn::spawn(&program).map_err(|errno| failed(Some(&path), errno))?;

        self.path = path.into_bytes();
        if !self.path.starts_with(b"/")
            && let Ok(directory) = nix::unistd::getcwd()
        {
            self.path = [directory.as_os_str().as_encoded_bytes(), b"/", &self.path].concat();
        }
        Ok(Who { pid, name: Name::new(base_name(name)) })
    }

    /// Why COMMAND exited so, if it never really started: `env` reports a bad `#!` line only by its code.
    pub fn explain_exit(&self, status: Status) -> Option<Line> {
        let errno = match status {
            Status::Exited(NOT_FOUND) => Errno::ENOENT,
            Status::Exited(CANNOT_RUN) => Errno::EACCES,
            _ => return None,
        };
        let name = self.config.command.first()?.to_bytes();
        let explain = || exec::explain_exit(name, &self.path, errno, self.config.search_path);
        helper::ask(|| explain().unwrap_or_default()).filter(|cause| !cause.is_empty()).map(failure)
    }

    /// Only warnings, since a start script may yet install a hook's program.
    pub fn check_hooks(&self) -> impl Iterator<Item = Line> {
        let hooks = [("pre-stop", &self.config.pre_stop), ("post-stop", &self.config.post_stop)];
        hooks.into_iter().filter_map(|(name, hook)| {
            let Some(Hook::Program(arguments)) = hook else { return None };
            let program = arguments.first()?.to_bytes();
            let check = || {
                let found = files::find_program(program, self.config.search_path);
                let warning =
                    format!("the {name} hook will fail unless {} can be executed by then.", quoted(program));
                found.and_then(|path| access(&*path, AccessFlags::X_OK)).map_or(warning, |()| String::new())
            };
            // The shell was found when the settings were read.
            let message = (program != spawn::SHELL.to_bytes()).then(|| helper::ask(check))??;
            (!message.is_empty()).then(|| Line::new(Level::Warning, "settings", message))
        })
    }

    pub fn hook(&mut self, kind: HookKind) -> nix::Result<Pid> {
        let (hook, code, cause) = match kind {
            HookKind::PreStop => (&self.config.pre_stop, String::new(), ""),
            HookKind::PostStop(code, cause) => (&self.config.post_stop, format!("{code}"), cause_name(cause)),
        };
        let told = [(EXIT_VARIABLES[0], &*code), (EXIT_VARIABLES[1], cause)];
        let told = if kind == HookKind::PreStop { &[] } else { &told[..] };
        match hook.as_ref().ok_or(Errno::ENOENT)? {
            Hook::Program(arguments) => self.program(arguments, told),
            Hook::Http(words) => {
                let variable = |name: &str| {
                    told.iter().find(|(its, _)| *its == name).map_or(variables::value(name), |it| Some(it.1))
                };
                let request = template::fill(words, &variable).or(Err(Errno::EINVAL))?;
                Ok(self.exchange.insert(Exchange::start(&request, Standing::Hook)?).pid())
            }
        }
    }

    pub fn load(&self) -> nix::Result<Keeper> {
        Keeper::start(&|| self.program(self.config.load.as_deref().unwrap_or_default(), &[]))
    }

    /// What the child that has exited was answered, if it was an HTTP hook.
    pub fn reply_to(&mut self, pid: Pid) -> Option<Reply> {
        self.exchange.take_if(|exchange| exchange.pid() == pid)?.reply().ok()
    }

    fn program(&self, arguments: &[CString], told: &[(&str, &str)]) -> nix::Result<Pid> {
        let arguments: Vec<&CStr> = arguments.iter().map(|argument| &**argument).collect();
        let mut added = Vec::from_iter(CString::new(mark::of_hooks()));
        for (name, value) in told {
            added.extend(CString::new([name, "=", value].concat()));
        }
        fn name(entry: &CStr) -> Option<&[u8]> {
            entry.to_bytes().split(|&byte| byte == b'=').next()
        }
        let mut environment: Vec<&CStr> = added.iter().map(|entry| &**entry).collect();
        for entry in self.environment.filter(|entry| added.iter().all(|new| name(new) != name(entry))) {
            environment.push(entry);
        }
        spawn::spawn_hook(&arguments, &environment, self.config.search_path)
    }
}

fn failure(message: String) -> Line {
    Line::new(Level::Error, "exec", message)
}
