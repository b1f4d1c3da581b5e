//! Values as people type them.

use crate::config::Scope;
use crate::facts::signal::Signal;
use crate::text::unquote;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Duration;

/// Takes a cleaned value. The error says what it would take.
pub type Parser<T> = fn(&str) -> Result<T, &'static str>;

const LONGEST: Duration = Duration::from_secs(30 * 24 * 3600);

/// Lower case, without the spaces, CR and quotes that env files leave around a value.
pub fn clean(value: &[u8]) -> String {
    unquote(&String::from_utf8_lossy(value)).to_ascii_lowercase()
}

/// The items of a list, parted by commas or spaces. There is always one, so that an empty list is refused.
pub fn items(list: &str) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    for word in list.split([',', ';', ' ', '\t', '\n']).filter(|word| !word.is_empty()) {
        match items.last_mut() {
            Some(last) if last.ends_with(':') || word.starts_with(':') => last.push_str(word),
            _ => items.push(word.to_owned()),
        }
    }
    items.resize(items.len().max(1), String::new());
    items
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    // PT30S is how Java writes one.
    let text = text.strip_prefix("pt").unwrap_or(text);
    let zero = if text.starts_with('.') { "0" } else { "" };
    let unit = if text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') { "s" } else { "" };
    // humantime panics when its sum overflows.
    if text.len() > 64 || text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > 10) {
        return Err("30 days at most");
    }
    match humantime::parse_duration(&[zero, text, unit].concat()) {
        Ok(duration) if duration <= LONGEST => Ok(duration),
        Ok(_) => Err("30 days at most"),
        Err(_) => Err("a duration such as 25, 1.5, 500ms or 1m30s"),
    }
}

/// `None` is never.
pub fn deadline(text: &str) -> Result<Option<Duration>, &'static str> {
    match duration(text) {
        _ if text == "never" => Ok(None),
        Ok(length) if !length.is_zero() => Ok(Some(length)),
        _ => Err("a duration above 0 and up to 30 days, such as 25, 500ms or 1m30s, or never"),
    }
}

pub fn signal(text: &str) -> Result<Signal, &'static str> {
    let name = text.strip_prefix('-').unwrap_or(text);
    let name = name.strip_prefix("sig").unwrap_or(name);
    let offset = |rest: &str, sign| {
        if rest.is_empty() { Some(0) } else { rest.strip_prefix(sign)?.parse::<u8>().ok() }
    };
    let number = if let Some(rest) = name.strip_prefix("rtmin") {
        offset(rest, '+').and_then(|offset| Signal::RTMIN.0.checked_add(offset))
    } else if let Some(rest) = name.strip_prefix("rtmax") {
        offset(rest, '-')
            .and_then(|offset| Signal::RTMAX.0.checked_sub(offset))
            .filter(|&n| n >= Signal::RTMIN.0)
    } else {
        let is_named =
            |&number: &u8| Signal(number).name().is_some_and(|full| full[3..].eq_ignore_ascii_case(name));
        name.parse().ok().or_else(|| (1..32).find(is_named))
    };
    let number = number.filter(|number| (1..=Signal::RTMAX.0).contains(number));
    number.map(Signal).ok_or("a signal such as TERM, SIGQUIT, 15 or RTMIN+3")
}

/// One that drainit can receive.
pub fn request(text: &str) -> Result<Signal, &'static str> {
    match signal(text)? {
        Signal::KILL | Signal::STOP | Signal::CHLD => {
            Err("signals that can be caught and are not CHLD, such as TERM,INT")
        }
        signal => Ok(signal),
    }
}

/// One that leaves an app running, or ends it.
pub fn sendable(text: &str) -> Result<Signal, &'static str> {
    match signal(text)? {
        Signal::STOP => Err("a signal that does not freeze the app, such as TERM or QUIT"),
        signal => Ok(signal),
    }
}

pub fn rewrite(text: &str) -> Result<(Signal, Option<Signal>), &'static str> {
    let pair = text.split_once(':').and_then(|(from, to)| {
        Some((signal(from).ok()?, if to == "0" { None } else { Some(signal(to).ok()?) }))
    });
    pair.ok_or("two signals such as TERM:QUIT or 15:3, or HUP:0 to drop one")
}

pub fn switch(text: &str) -> Result<bool, &'static str> {
    match text {
        "1" | "true" | "yes" | "on" | "y" => Ok(true),
        "0" | "false" | "no" | "off" | "n" => Ok(false),
        _ => Err("1, true, yes or on, or 0, false, no or off"),
    }
}

pub fn count(text: &str) -> Result<u8, &'static str> {
    text.parse()
        .or_else(|_| switch(text).map(u8::from))
        .map_err(|_| "a level such as 1 or 2, or true or false")
}

pub fn exit_code(text: &str) -> Result<u8, &'static str> {
    text.parse().map_err(|_| "an exit code from 0 to 255, such as 143")
}

/// Also as `EXPOSE`, Go and Puma write it: `8080/tcp`, `:8080`, `tcp://0.0.0.0:8080`.
pub fn port(text: &str) -> Result<u16, &'static str> {
    let text = without_scheme(text).and_then(|address| address.rsplit(':').next()).unwrap_or(text);
    let text = text.strip_suffix("/tcp").unwrap_or(text);
    let number = text.strip_prefix(':').unwrap_or(text).parse().ok();
    number.filter(|&port| port != 0).ok_or("a TCP port from 1 to 65535, such as 8080")
}

fn without_scheme(text: &str) -> Option<&str> {
    let address = text.strip_prefix("tcp://").or(text.strip_prefix("http://"))?;
    Some(address.strip_suffix('/').unwrap_or(address))
}

/// With no address: every one, of both families.
pub fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let text = without_scheme(text).unwrap_or(text);
    let (host, number) = text.rsplit_once(':').unwrap_or(("", text));
    let ip = match host {
        "" | "*" => Some(IpAddr::V6(Ipv6Addr::UNSPECIFIED)),
        "localhost" => Some(IpAddr::V4(Ipv4Addr::LOCALHOST)),
        _ => host.strip_prefix('[').and_then(|host| host.strip_suffix(']')).unwrap_or(host).parse().ok(),
    };
    ip.zip(port(number).ok()).map(SocketAddr::from).ok_or("a port such as 8081, 127.0.0.1:8081 or [::1]:8081")
}

pub fn scope(text: &str) -> Result<Scope, &'static str> {
    match text {
        "auto" => Ok(Scope::Auto),
        "child" => Ok(Scope::Child),
        "group" => Ok(Scope::Group),
        _ => Err("auto, child or group"),
    }
}

pub fn until_closed(text: &str) -> Result<bool, &'static str> {
    matches!(text, "idle" | "closed").then_some(text == "closed").ok_or("idle or closed")
}

pub fn is_json(text: &str) -> Result<bool, &'static str> {
    matches!(text, "text" | "json").then_some(text == "json").ok_or("text or json")
}
