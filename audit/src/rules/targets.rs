//! The tables and paths that a plan writes.

use super::operators;
use crate::event::Node;

/// A command whose tasks write all their rows into files.
pub fn is_file_write(node: &Node) -> bool {
    matches!(
        node.name.0.strip_prefix("Execute "),
        Some(
            "InsertIntoHadoopFsRelationCommand"
                | "InsertIntoHiveTable"
                | "InsertIntoHiveDirCommand"
                | "CreateDataSourceTableAsSelectCommand"
                | "CreateHiveTableAsSelectCommand"
                | "OptimizedCreateHiveTableAsSelectCommand"
        )
    )
}

/// Spark logs a command only as text. Where its form is not known, all of that text is the answer.
pub fn of(node: &Node) -> Vec<String> {
    let text = node.description.0.as_str();
    let arguments = text.strip_prefix(&node.name.0).unwrap_or(text).trim_start();
    let table = || arguments.split(", ").find(|it| it.starts_with('`') && it.ends_with('`'));
    if node.name.0 == "Execute InsertIntoHadoopFsRelationCommand" {
        // A path may have commas. A boolean follows it.
        let end = [", false, ", ", true, "].iter().filter_map(|it| arguments.find(it)).min();
        return table().into_iter().chain([&arguments[..end.unwrap_or(arguments.len())]]).map(String::from).collect();
    }
    let command = node.name.0.strip_prefix("Execute ").unwrap_or(operators::name(node));
    let writes = ["Insert", "SaveInto", "AsSelect", "AppendData", "Overwrite", "ReplaceData", "WriteDelta"]
        .iter()
        .chain(&["WriteTo", "MergeInto", "UpdateCommand", "DeleteCommand"])
        .any(|word| command.contains(word));
    match table() {
        _ if !writes => Vec::new(),
        Some(table) => vec![table.to_owned()],
        None => vec![text.to_owned()],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn targets(name: &str, arguments: &str) -> Vec<String> {
        let mut node = Node::default();
        (node.name.0, node.description.0) = (name.into(), format!("{name} {arguments}"));
        of(&node)
    }

    #[test]
    fn a_path_keeps_its_commas() {
        let found = targets("Execute InsertIntoHadoopFsRelationCommand", "s3a://b/x, y, false, Parquet, Append");
        assert_eq!(found, ["s3a://b/x, y"]);
    }

    #[test]
    fn a_write_of_another_form_is_quoted_whole_and_a_query_writes_nothing() {
        assert_eq!(targets("AppendData", "Write(table=db.t)"), ["AppendData Write(table=db.t)"]);
        assert!(targets("Project", "[a, `b`, c]").is_empty());
    }
}
