//! The report for people.

use std::io::{self, Write};

use super::Summary;
use super::words::{Inert, number, time, whole};
use crate::finding::{Identity, Incident, Read, Reason};

fn application(of: &Identity) -> String {
    let attempt = of.attempt.as_ref().map(|attempt| format!(", attempt {}", whole(attempt))).unwrap_or_default();
    let name = of.name.as_ref().map(|name| format!(" ({})", Inert(name, 100))).unwrap_or_default();
    format!("{}{attempt}{name}", whole(&of.app))
}

fn rows(read: &Read) -> String {
    let written = read.written.map_or_else(|| "?".to_owned(), number);
    let expected = read.expected.filter(|_| read.expected != read.written);
    let expected = expected.map(|rows| format!(" of {}, since some are read repeatedly", number(rows)));
    format!("{written} written, {} read{}", number(read.read), expected.unwrap_or_default())
}

pub fn unknown(out: &mut impl Write, read: &Read, reason: Reason) -> io::Result<()> {
    writeln!(out, "unknown: {}, stage {}: {}: {reason}", whole(&read.of.app), read.stage, rows(read))
}

pub fn unbalanced(out: &mut impl Write, read: &Read) -> io::Result<()> {
    let maps: Vec<_> = read.map_stages.iter().map(u32::to_string).collect();
    let execution = read.execution.map(|id| format!(", in SQL execution {id}")).unwrap_or_default();
    writeln!(out, "\nunbalanced: {}", rows(read))?;
    writeln!(out, "  application  {}", application(&read.of))?;
    writeln!(out, "  user         {}", whole(read.of.user.as_deref().unwrap_or("?")))?;
    writeln!(out, "  time         {}", time(read.time))?;
    writeln!(out, "  query        {}", Inert(&read.query, 1000))?;
    writeln!(out, "  stages       written by {}, read by {}{execution}", maps.join(" and "), read.stage)?;
    for target in &read.wrote {
        writeln!(out, "  wrote        {}", Inert(target, 2000))?;
    }
    if read.wrote.is_empty() {
        writeln!(out, "  wrote        no table or path that the log names")?;
    }
    writeln!(out, "  log          {}", whole(&read.of.log))
}

pub fn incident(out: &mut impl Write, incident: &Incident) -> io::Result<()> {
    let event = &incident.event;
    writeln!(out, "\nincident: {}, at {}", application(&incident.of), time(event["time"].as_i64()))?;
    let fields = [
        ("subject", "subject"),
        ("shuffle", "shuffleId"),
        ("stage", "stageId"),
        ("host", "outputHost"),
        ("symptom", "symptom"),
        ("cure", "cure"),
        ("", "cureDescription"),
    ];
    for (label, value) in fields.into_iter().filter_map(|(label, key)| Some((label, event.get(key)?))) {
        let text = value.as_str().map_or_else(|| value.to_string(), String::from);
        writeln!(out, "  {label:<11}  {}", Inert(&text, 1000))?;
    }
    Ok(())
}

pub fn summary(out: &mut impl Write, summary: &Summary) -> io::Result<()> {
    writeln!(out, "\nApplications: {}", number(summary.applications))?;
    writeln!(out, "  without the plugin's protection: {}", number(summary.unprotected))?;
    for of in &summary.first_unprotected {
        writeln!(out, "    {}", application(of))?;
    }
    if let more @ 1.. = summary.unprotected - summary.first_unprotected.len() as u64 {
        writeln!(out, "    and {} more, which --json lists", number(more))?;
    }
    writeln!(out, "The plugin's incidents: {}", number(summary.incidents))?;
    writeln!(out, "Files skipped: {}; damaged or unreadable: {}", number(summary.skipped), number(summary.damaged))?;
    let [balanced, unbalanced, unknown] = [summary.balanced, summary.unbalanced, summary.unknown].map(number);
    writeln!(out, "Reads: {balanced} balanced, {unbalanced} unbalanced, {unknown} unknown")?;
    summary.reasons.iter().try_for_each(|(reason, &count)| writeln!(out, "  {:>7}  {reason}", number(count)))
}
