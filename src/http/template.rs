//! `[METHOD] URL [-H HEADER]... [-d BODY]` and the variables → the text of one request.
//!
//! The words are taken apart first, and each value is then encoded for its place, so no value can
//! change the request's shape. No error quotes a word or a value, since either may be a secret.

use crate::facts::http::Request;
use crate::sys::files::number;
use anyhow::{Result, bail, ensure};
use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, utf8_percent_encode};

pub const USAGE: &str = "use [METHOD] http://HOST[:PORT]/PATH [-H 'NAME: VALUE']... [-d BODY]";
const METHODS: [&str; 6] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"];
const IN_A_VALUE: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
const IN_A_PATH: &AsciiSet = &CONTROLS.add(b' ');

/// A variable's value, if it is set.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

fn after_start<'a>(word: &'a str, start: &str) -> Option<&'a str> {
    word.split_at_checked(start.len()).filter(|(its, _)| its.eq_ignore_ascii_case(start)).map(|it| it.1)
}

/// Whether a hook that starts with these words is meant as a request, and not as a program.
pub fn is_request(first: &str, second: &str) -> bool {
    let is_url = |word| after_start(word, "http://").or(after_start(word, "https://")).is_some();
    let is_method = first.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'-')
        || METHODS.iter().any(|method| method.eq_ignore_ascii_case(first));
    is_url(first) || METHODS.contains(&first) || is_method && is_url(second)
}

/// An error's text follows the setting's name and a colon.
pub fn fill(words: &[String], variables: Variables) -> Result<Request> {
    let mut words = words.iter().map(String::as_str).peekable();
    let method = words.next_if(|word| !word.is_empty() && is_token(word));
    let url = words.next().unwrap_or_default();
    ensure!(
        after_start(url, "https://").is_none(),
        "drainit has no TLS. Use the server's http:// port, or a hook that runs curl"
    );
    let Some(url) = after_start(url, "http://") else { bail!(USAGE) };
    let url = url.split('#').next().unwrap_or_default();
    let (authority, path) =
        url.split_at(url.bytes().position(|byte| b"/?".contains(&byte)).unwrap_or(url.len()));
    ensure!(!authority.contains('@'), "send a user and password as -H 'Authorization: Basic $CREDENTIALS'");
    let authority = expand(authority, variables, Place::Authority)?;
    let Some((host, port)) = host_and_port(&authority) else { bail!("the URL's host or port is not valid") };

    let (mut headers, mut body) = (String::new(), None);
    while let Some(option) = words.next() {
        match (option, words.next()) {
            ("-H" | "--header", Some(header)) => headers += &header_line(header, variables)?,
            ("-d" | "--data", Some(text)) if body.is_none() => body = Some(text),
            _ => bail!(USAGE),
        }
    }
    let method = method.unwrap_or(if body.is_some() { "POST" } else { "GET" }).to_ascii_uppercase();
    let is_json = body.is_some_and(|body| matches!(body.as_bytes(), [b'{' | b'[', ..]));
    let lost_its_quotes = matches!(body.map(str::as_bytes), Some([b'{', b'a'..=b'z', ..]));
    ensure!(!lost_its_quotes, "put a JSON body in single quotes, and its names in double ones");
    let kind = if is_json { "application/json" } else { "application/x-www-form-urlencoded" };
    let content =
        expand(body.unwrap_or_default(), variables, if is_json { Place::Json } else { Place::Url })?;

    let path = expand(path, variables, Place::Url)?;
    let slash = if path.starts_with('/') { "" } else { "/" };
    let mut text = format!("{method} {slash}{} HTTP/1.1\r\n", utf8_percent_encode(&path, IN_A_PATH));
    let has_length = body.is_some() || !matches!(&*method, "GET" | "HEAD");
    for (name, value, is_wanted) in [
        ("Host: ", &*authority, true),
        ("User-Agent: ", "drainit", true),
        ("Connection: ", "close", true),
        ("Content-Type: ", kind, body.is_some()),
        ("Content-Length: ", &content.len().to_string(), has_length),
    ] {
        if is_wanted && !headers.split('\n').any(|line| after_start(line, name).is_some()) {
            text += &[name, value, "\r\n"].concat();
        }
    }
    Ok(Request { host: host.to_owned(), port, text: [&*text, &headers, "\r\n", &content].concat() })
}

fn is_token(word: &str) -> bool {
    word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

fn host_and_port(authority: &str) -> Option<(&str, u16)> {
    let (host, port) = match authority.strip_prefix('[') {
        Some(rest) => rest.split_once(']').filter(|(host, _)| host.parse::<std::net::IpAddr>().is_ok())?,
        None => Some(authority.split_at(authority.find(':').unwrap_or(authority.len())))
            .filter(|(host, _)| (1..=254).contains(&host.len()) && is_token(host))?,
    };
    let port = if port.is_empty() { 80 } else { number(port.strip_prefix(':')?.as_bytes(), 10)? };
    (1..1 << 16).contains(&port).then_some((host, port as u16))
}

fn header_line(header: &str, variables: Variables) -> Result<String> {
    let Some((name, value)) = header.split_once(':').filter(|(name, _)| !name.is_empty() && is_token(name))
    else {
        bail!(USAGE)
    };
    ensure!(
        !name.eq_ignore_ascii_case("content-length") && !name.eq_ignore_ascii_case("transfer-encoding"),
        "drainit sets Content-Length itself, and no Transfer-Encoding"
    );
    let value = expand(value.trim_ascii(), variables, Place::Header)?;
    ensure!(
        !value.bytes().any(|byte| byte.is_ascii_control() && byte != b'\t'),
        "the header {name} has a line break or another control character in it"
    );
    Ok([name, ": ", &value, "\r\n"].concat())
}

#[derive(Clone, Copy)]
enum Place {
    Authority,
    Url,
    Header,
    Json,
}

/// Replaces `$NAME` and `${NAME}`. Any other `$` stays.
fn expand(mut text: &str, variables: Variables, place: Place) -> Result<String> {
    let mut expanded = String::new();
    while let Some((before, after)) = text.split_once('$') {
        expanded += before;
        let inside = after.strip_prefix('{');
        let from = inside.unwrap_or(after);
        let length = from.bytes().take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        let (name, rest) = from.split_at(length);
        if inside.is_none() && name.bytes().next().is_none_or(|first| first.is_ascii_digit()) {
            expanded.push('$');
            text = after;
            continue;
        }
        let Some(rest) = inside.map_or(Some(rest), |_| rest.strip_prefix('}')) else {
            bail!("write a variable as $NAME or ${{NAME}}, with no default")
        };
        text = rest;
        // A `$` in a password looks like a variable too, but hardly like one in capitals.
        let shown = if name.bytes().any(|byte| byte.is_ascii_lowercase()) { "..." } else { name };
        let value = variables(name).unwrap_or_default();
        // A secret from a file ends with a line break, and an env file keeps its quotes.
        let value = crate::text::unquote(value);
        ensure!(!value.is_empty(), "the variable ${shown} is empty or not set");
        match place {
            // Kubernetes gives a node's IPv6 address without brackets.
            Place::Authority
                if value.parse::<std::net::IpAddr>().is_ok_and(|ip| ip.is_ipv6())
                    && !before.ends_with('[') =>
            {
                expanded += &["[", value, "]"].concat()
            }
            Place::Authority | Place::Header => expanded += value,
            // A server takes these as steps in the path, even when they are encoded.
            Place::Url if matches!(value, "." | "..") => bail!("the variable ${shown} can't be . or .."),
            Place::Url => expanded.extend(utf8_percent_encode(value, IN_A_VALUE)),
            Place::Json => {
                let quoted = serde_json::to_string(value).unwrap_or_default();
                expanded += quoted.get(1..quoted.len() - 1).unwrap_or_default();
            }
        }
    }
    Ok(expanded + text)
}
