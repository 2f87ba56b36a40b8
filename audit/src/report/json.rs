//! The report for programs: one object a line.

use std::io::{self, Write};

use serde::Serialize;

use super::words::is_active;

pub fn write(out: &mut impl Write, kind: &str, fields: impl Serialize) -> io::Result<()> {
    #[derive(Serialize)]
    struct Object<'a, T> {
        kind: &'a str,
        #[serde(flatten)]
        fields: T,
    }
    let json = serde_json::to_string(&Object { kind, fields })?;
    // JSON leaves some characters as they are that a terminal acts on. They can only be inside strings.
    let mut rest = json.as_str();
    while let Some((at, letter)) = rest.char_indices().find(|&(_, letter)| is_active(letter)) {
        write!(out, "{}\\u{:04x}", &rest[..at], u32::from(letter))?;
        rest = &rest[at + letter.len_utf8()..];
    }
    writeln!(out, "{rest}")
}
