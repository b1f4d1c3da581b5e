//! drainit's own environment, by name. The standard library's look-up would add 1 kB.

use super::entry::List;

unsafe extern "C" {
    static environ: List;
}

pub fn value(name: &str) -> Option<&'static str> {
    // SAFETY: the C runtime sets it before `main`, and nothing in drainit changes it.
    let mut entries = unsafe { environ };
    let value =
        entries.find_map(|entry| entry.to_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"="))?;
    str::from_utf8(value).ok()
}
