//! Feeds the lines of one file to the rules.

use std::io::{self, Read};

use super::codec;
use super::lines::Lines;
use crate::event::{self, Event, Malformed};
use crate::finding::{Finding, Problem};
use crate::rules::Auditor;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Returns what is the matter with the file. Fails only if the sink does.
pub fn feed(
    input: impl Read,
    auditor: &mut Auditor,
    sink: &mut impl FnMut(Finding) -> io::Result<()>,
) -> io::Result<Vec<Problem>> {
    let mut lines = match codec::decoded(input).and_then(codec::peek) {
        Ok((start, text)) if could_start_log(&start) => Lines::new(text),
        Ok(_) => return Ok(vec![Problem::NotALog]),
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return Ok(vec![Problem::Empty]),
        Err(cause) => return Ok(vec![Problem::Unreadable { line: 1, cause }]),
    };
    let (mut number, mut events, mut damage) = (0, 0u64, None::<(u64, Malformed, u64)>);
    let end = loop {
        number += 1;
        let line = match lines.next() {
            Ok(Some(line)) => line,
            Ok(None) => break (events == 0 && damage.is_none()).then_some(Problem::Empty),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break Some(Problem::CutOff { line: number }),
            Err(cause) => break Some(Problem::Unreadable { line: number, cause }),
        };
        let json = line.bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line.bytes).trim_ascii();
        if json.is_empty() {
            continue;
        }
        let claims_event = json.starts_with(b"{\"Event\"");
        match Event::parse(json) {
            Err(Malformed::NotAnObject | Malformed::Missing(_)) if events == 0 && damage.is_none() && !claims_event => {
                break Some(Problem::NotALog);
            }
            // A cut can fall just after a closing brace.
            ref parsed
                if !line.has_line_feed && !matches!(parsed, Err(Malformed::TooDeep)) && !event::is_json(json) =>
            {
                break Some(Problem::CutOff { line: number });
            }
            parsed => match parsed.and_then(|event| auditor.take(event)) {
                Ok(()) => events += 1,
                Err(cause) => damage.get_or_insert((number, cause, 0)).2 += 1,
            },
        }
        auditor.findings.drain(..).try_for_each(&mut *sink)?;
    };
    let damage = damage.map(|(line, cause, count)| Problem::DamagedLines { line, cause: cause.to_string(), count });
    Ok(damage.into_iter().chain(end).collect())
}

/// So that a large file of another kind is not searched for the end of its first line.
fn could_start_log(start: &[u8]) -> bool {
    matches!(start.strip_prefix(BYTE_ORDER_MARK).unwrap_or(start).trim_ascii_start(), [] | [b'{', ..])
}
