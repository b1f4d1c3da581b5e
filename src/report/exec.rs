//! Why a command would not start. It runs only after a failure, and reads a few kilobytes at most.

use super::words::{quoted, reason};
use crate::sys::files::{self, find_program, is_a};
use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::stat::stat;
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::{AccessFlags, access};

const HEAD: usize = 4096;
/// The kernel follows this many `#!` lines.
const INTERPRETERS: u8 = 4;

/// What the first bytes of a file say about running it.
#[derive(Debug, PartialEq)]
pub enum Head<'a> {
    Script {
        interpreter: &'a [u8],
        argument: &'a [u8],
        crlf: bool,
    },
    ByteOrderMark,
    /// `loader` is where in the file its name is, and how long.
    Elf {
        machine: u16,
        loader: Option<(u64, u64)>,
    },
    Other,
}

pub fn parse_head(head: &[u8]) -> Head<'_> {
    if let Some(rest) = head.strip_prefix(b"#!") {
        let line = rest.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let mut words = line.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty());
        let interpreter = words.next().unwrap_or_default();
        let argument =
            words.find(|word| !word.starts_with(b"-") && !word.contains(&b'=')).unwrap_or_default();
        Head::Script { interpreter, argument, crlf: line.ends_with(b"\r") }
    } else if files::has_byte_order_mark(head) {
        Head::ByteOrderMark
    } else {
        parse_elf(head).unwrap_or(Head::Other)
    }
}

fn parse_elf(head: &[u8]) -> Option<Head<'_>> {
    const PT_INTERP: u64 = 3;
    let [0x7f, b'E', b'L', b'F', class, order, ..] = *head else { return None };
    let number = |at: u64, size: usize| {
        let bytes = head.get(usize::try_from(at).ok()?..)?.get(..size)?.iter();
        let push = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        Some(if order == 2 { bytes.fold(0, push) } else { bytes.rev().fold(0, push) })
    };
    // A word's size, and where the table's place, its entry size, and an entry's offset and length are.
    let (word, table, entry_size, offset, length) =
        if class == 2 { (8, 32, 54, 8, 32) } else { (4, 28, 42, 4, 16) };
    let loader = || {
        let (table, size) = (number(table, word)?.min(HEAD as u64), number(entry_size, 2)?);
        let mut entries = (0..number(entry_size + 2, 2)?.min(64)).map(|index| table + index * size);
        let entry = entries.find(|&entry| number(entry, 4) == Some(PT_INTERP))?;
        number(entry + offset, word).zip(number(entry + length, word))
    };
    Some(Head::Elf { machine: number(18, 2)? as u16, loader: loader() })
}

fn architecture(machine: u16) -> &'static str {
    match machine {
        libc::EM_X86_64 => "x86_64",
        libc::EM_AARCH64 => "aarch64",
        libc::EM_386 => "x86",
        libc::EM_ARM => "arm",
        libc::EM_PPC64 => "powerpc64",
        libc::EM_S390 => "s390x",
        libc::EM_RISCV => "riscv64",
        _ => "another CPU",
    }
}

/// The message for a COMMAND that could not be executed. `path` is what its name stands for, if anything.
pub fn explain(name: &[u8], path: Option<&[u8]>, errno: Errno, search_path: &[u8]) -> String {
    let cause = match path.filter(|&path| errno != Errno::ENOENT || stat(path).is_ok()) {
        Some(path) => {
            fault(path, errno, search_path, INTERPRETERS).unwrap_or_else(|| format!("{}.", reason(errno)))
        }
        None if name.iter().any(u8::is_ascii_whitespace) && name.trim_ascii().contains(&b' ') => {
            // The rest may hold a password.
            let program = name.trim_ascii().split(|&byte| byte == b' ').next().unwrap_or_default();
            return format!(
                "can't run {}: the whole command line was passed as one argument. Give each word by itself, \
                 as in [\"java\", \"-jar\", \"app.jar\"], or use sh -c.",
                quoted(&[program, b" ..."].concat())
            );
        }
        None if name.ends_with(b"\r") => {
            "its name ends with a carriage return. Save the file that names it with LF line ends.".to_owned()
        }
        None if name.starts_with(b"[") => {
            "this looks like an ENTRYPOINT or CMD that is not valid JSON. Use double quotes and commas."
                .to_owned()
        }
        None if path.is_some() => {
            "no such file. Check the path, and that the image or a volume has it.".to_owned()
        }
        None if !name.is_empty() && stat(name).is_ok() => {
            "not found on the PATH. For the one in this directory, put ./ before its name.".to_owned()
        }
        None => format!("not found on the PATH, {}.", quoted(search_path)),
    };
    format!("can't run {}: {cause}", quoted(name))
}

/// For a COMMAND that started and exited 126 or 127: `env` fails that way on a bad `#!` line.
pub fn explain_exit(name: &[u8], path: &[u8], errno: Errno, search_path: &[u8]) -> Option<String> {
    // A script may delete itself, which is no fault.
    stat(path).ok()?;
    fault(path, errno, search_path, INTERPRETERS).map(|cause| format!("can't run {}: {cause}", quoted(name)))
}

fn fault(path: &[u8], errno: Errno, search_path: &[u8], depth: u8) -> Option<String> {
    let file = stat(path).ok()?;
    if is_a(&file, libc::S_IFDIR) {
        return Some(
            "it is a directory. Docker makes one when the source of a bind mount is missing.".to_owned(),
        );
    }
    if errno == Errno::EACCES && access(path, AccessFlags::X_OK).is_err() {
        return Some(
            match statvfs(path).is_ok_and(|mount| mount.flags().contains(FsFlags::ST_NOEXEC)) {
                true => "its file system is mounted noexec. Mount it with exec, or move the file.",
                false if file.st_mode & 0o111 == 0 => {
                    "it has no execute bit. Run chmod +x on it, or use COPY --chmod=755."
                }
                false => "this user may not execute it. Run chmod a+rx on it.",
            }
            .to_owned(),
        );
    }
    let mut buffer = vec![0; HEAD];
    match parse_head(files::read(path, &mut buffer).ok()?) {
        Head::Script { crlf: true, .. } if errno == Errno::ENOENT => {
            Some("its #! line has a Windows line end (CRLF). Convert the file to LF, with dos2unix or .gitattributes.".to_owned())
        }
        Head::Script { interpreter, argument, .. } => {
            let through_env = interpreter.ends_with(b"/env") && stat(interpreter).is_ok() && !argument.is_empty();
            let name = if through_env { argument } else { interpreter };
            let path = if through_env { find_program(name, search_path).ok().map(|path| path.into_bytes()) } else { Some(name.to_vec()) };
            match path.filter(|path| stat(&**path).is_ok()) {
                Some(path) => Some(format!("its interpreter is {}, and {}", quoted(name), fault(&path, errno, search_path, depth.checked_sub(1)?)?)),
                None => Some(format!("its interpreter {} is missing. Install it, or change the #! line.", quoted(name))),
            }
        }
        Head::ByteOrderMark if errno == Errno::ENOEXEC => {
            Some("it starts with a byte-order mark, which hides its #! line. Save it as UTF-8 without a BOM.".to_owned())
        }
        Head::Elf { machine, .. } if errno == Errno::ENOEXEC && architecture(machine) != std::env::consts::ARCH => Some(format!(
            "it is built for {}, and this is {}. Build or pull the image for this architecture (--platform).",
            architecture(machine),
            std::env::consts::ARCH
        )),
        Head::Elf { loader: Some((offset, length)), .. } => missing_loader(path, offset, length),
        _ if errno == Errno::ENOEXEC => Some("it is neither a script nor a whole Linux program.".to_owned()),
        _ => None,
    }
}

fn missing_loader(path: &[u8], offset: u64, length: u64) -> Option<String> {
    let mut buffer = vec![0; length.min(256) as usize];
    nix::sys::uio::pread(files::open(path, OFlag::O_RDONLY).ok()?, &mut buffer, offset.try_into().ok()?)
        .ok()?;
    let loader =
        buffer.split(|&byte| byte == 0).next().filter(|&loader| stat(loader) == Err(Errno::ENOENT))?;
    let built_for = if crate::text::contains(loader, b"musl") { "musl (Alpine)" } else { "glibc" };
    Some(format!(
        "its loader {} is missing: it was built for {built_for}. Use a base image that has it, or link statically.",
        quoted(loader)
    ))
}
