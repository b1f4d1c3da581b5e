//! What a hook's words become, and the answers of a name server.

use drainit::http::{dns, template};
use std::net::IpAddr;
use support::seeded::{for_seeds, pick};

/// The words are parted by `|`, and `$V` is the only variable.
fn request(words: &str, value: &str) -> Result<(String, u16, String), String> {
    let words: Vec<_> = words.split('|').map(String::from).collect();
    let filled = template::fill(&words, &|name| (name == "V").then_some(value));
    filled.map(|request| (request.host, request.port, request.text)).map_err(|error| error.to_string())
}

#[test]
fn a_request_is_sent_as_it_was_written() {
    let usual = "User-Agent: drainit\r\nConnection: close\r\n";
    for (words, expected) in [
        ("HTTP://a?b=$#c", format!("GET /?b=$ HTTP/1.1\r\nHost: a\r\n{usual}\r\n")),
        (
            "put|http://a/b c%2F",
            format!("PUT /b%20c%2F HTTP/1.1\r\nHost: a\r\n{usual}Content-Length: 0\r\n\r\n"),
        ),
        (
            "http://a|-H|host:b|--header|X: ${V}1",
            format!("GET / HTTP/1.1\r\n{usual}host: b\r\nX: v1\r\n\r\n"),
        ),
        (
            "PURGE|http://a|-d|[1]",
            format!(
                "PURGE / HTTP/1.1\r\nHost: a\r\n{usual}Content-Type: application/json\r\nContent-Length: 3\r\n\r\n[1]"
            ),
        ),
    ] {
        assert_eq!(request(words, "\"v\"\r\n").unwrap().2, expected);
    }
}

#[test]
fn a_variable_can_be_the_host_the_port_or_both() {
    for (url, value, expected) in [
        ("http://$V", "db:81", Some(("db", 81))),
        ("http://db:$V/", "81", Some(("db", 81))),
        ("http://$V:81", "fd00::1", Some(("fd00::1", 81))),
        ("http://[$V]", "::1", Some(("::1", 80))),
        ("http://$V/", "db/admin?", None),
        ("http://db:$V", "81@other", None),
        ("http://db:$V", "65536", None),
    ] {
        let found = request(url, value).ok();
        assert_eq!(found.as_ref().map(|(host, port, _)| (&**host, *port)), expected, "{url} {value}");
    }
}

#[test]
fn a_value_stays_one_value() {
    let parts =
        ["a", " ", "\r\n", "\n", "/", "..", "?", "&", "#", "%41", "\"", "\\", "$V", "é", "X: y", "GET / "];
    for_seeds(2000, |rng| {
        let value = format!("<{}>", (0..rng.usize(..8)).map(|_| pick(rng, &parts)).collect::<String>());
        let text = request(r#"http://a/$V/b?c=$V|-d|{"d":"$V"}"#, &value).unwrap().2;
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        let line: Vec<_> = head.lines().next().unwrap().split([' ', '/', '?', '=', '&', '#']).collect();
        let ["POST", "", first, "b", "c", second, "HTTP", "1.1"] = line[..] else { panic!("{head}") };
        assert!(first == second && percent_encoding::percent_decode_str(first).eq(value.bytes()));
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(body).unwrap(),
            serde_json::json!({ "d": value })
        );
        assert!(head.ends_with(&format!("Content-Length: {}", body.len())));

        let header = request("http://a|-H|X: $V", &value).map(|(.., text)| text);
        assert_eq!(header.is_err(), value.contains('\n'));
        assert!(header.into_iter().all(|text| text.ends_with(&format!("close\r\nX: {value}\r\n\r\n"))));
    });
    assert!(request("http://a/$V/b", "..").is_err());
    assert!(request("http://a|-H|Content-Length: $V", "0").is_err());
}

#[test]
fn a_program_that_takes_a_url_is_no_request() {
    for (first, second, is_request) in [
        ("curl", "http://a", false),
        ("./GET", "http://a", false),
        ("head", "log", false),
        ("post", "http://a", true),
    ] {
        assert_eq!(template::is_request(first, second), is_request, "{first}");
    }
}

fn addresses(question: &[u8], answer: &[u8]) -> Option<Vec<IpAddr>> {
    let mut found = Vec::new();
    dns::read_answer(question, answer, &mut found).map(|()| found)
}

#[test]
fn only_a_sound_answer_to_the_question_gives_addresses() {
    let question = dns::question(7, "db.test.", dns::IPV4);
    let alias = b"\xc0\x0c\0\x05\0\x01\0\0\0\x09\0\x04\x01x\xc0\x0f";
    let address = b"\x01x\x04test\0\0\x01\0\x01\0\0\0\x09\0\x04\x7f\0\0\x02";
    let answer =
        [b"\0\x07\x81\x80\0\x01\0\x02\0\0\0\0\x02db\x04test\0\0\x01\0\x01", &alias[..], address].concat();
    let with = |at: usize, byte| {
        let mut changed = answer.clone();
        changed[at] = byte;
        addresses(&question, &changed)
    };
    assert_eq!(with(0, 0), Some(vec![IpAddr::from([127, 0, 0, 2])]));
    assert_eq!([with(1, 8), with(2, 1), with(3, 0x82), with(13, b'x')], [None, None, None, None]);
    for at in 0..answer.len() {
        assert!(addresses(&question, &answer[..at]).is_none_or(|found| found.is_empty()));
        assert!((0..=255).all(|byte| with(at, byte).is_none_or(|found| found.len() <= 2)));
    }
}
