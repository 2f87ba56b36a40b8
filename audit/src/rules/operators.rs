//! What is known of Spark's SQL operators. One that is not listed here can never cause an alarm by itself.

use super::demand::{Demand, Flow};
use crate::event::Node;

/// The name without its remarks, as in `WholeStageCodegen (3)` and `SortMergeJoin(skew=true)`.
pub fn name(node: &Node) -> &str {
    node.name.0.split([' ', '(']).next().unwrap_or_default()
}

/// Whether all that is below it runs before a shuffle, and the reader counts rows as the writer does.
pub fn is_exchange(node: &Node) -> bool {
    matches!(name(node), "Exchange" | "CometExchange" | "CometColumnarExchange")
}

/// For a node whose input is computed in jobs of its own, what those take of it.
pub fn own_demand(node: &Node) -> Option<Demand> {
    match name(node) {
        _ if is_exchange(node) => Some(Demand::ALL),
        "BroadcastExchange" | "CometBroadcastExchange" => Some(Demand::ALL),
        // A scalar subquery takes two rows.
        "Subquery" => Some(Demand::SOME),
        // The RDDs tell whether it may have been cached before.
        "InMemoryTableScan" => Some(Demand::ALL),
        _ => None,
    }
}

pub fn is_skew_join(node: &Node) -> bool {
    node.name.0.contains("skew=true") || node.description.0.contains("Join(skew=true)")
}

/// How the node takes the rows of its child at this position. `None` if it might even read them repeatedly.
pub fn flow(node: &Node, child: usize) -> Option<Flow> {
    let says = |word: &str| node.description.0.split([' ', ',', '(']).any(|it| it == word);
    Some(match name(node) {
        "AdaptiveSparkPlan"
        | "ResultQueryStage"
        | "ShuffleQueryStage"
        | "ReusedExchange"
        | "AQEShuffleRead"
        | "CustomShuffleReader"
        | "WholeStageCodegen"
        | "InputAdapter"
        | "ColumnarToRow"
        | "RowToColumnar"
        | "Project"
        | "Filter"
        | "Expand"
        | "Generate"
        | "Window"
        | "SortAggregate"
        | "CollectMetrics"
        | "DeserializeToObject"
        | "SerializeFromObject"
        | "MapElements"
        | "BatchEvalPython"
        | "ArrowEvalPython"
        | "CartesianProduct"
        | "WriteFiles"
        | "AppendData"
        | "OverwriteByExpression"
        | "OverwritePartitionsDynamic"
        | "ReplaceData"
        | "WriteDelta"
        | "WriteToDataSourceV2" => Flow::Streams,
        "Execute" if super::targets::is_file_write(node) => Flow::Streams,
        // Native operators are polled, and may be dropped halfway. So they do not count as blocking.
        "CometColumnarToRow"
        | "CometNativeColumnarToRow"
        | "CometProject"
        | "CometFilter"
        | "CometExpand"
        | "CometHashAggregate"
        | "CometSort" => Flow::Streams,
        "Sort" => Flow::Blocks,
        "HashAggregate" | "ObjectHashAggregate" => {
            // A partial aggregate is free to pass rows on early, and one without functions does not say which it is.
            let text = &node.description.0;
            let may_be_partial = ["partial_", "merge_", "functions=[]"].iter().any(|it| text.contains(it));
            if may_be_partial { Flow::Streams } else { Flow::Blocks }
        }
        "Union" | "Coalesce" => Flow::Chains,
        "CollectLimit" | "LocalLimit" | "GlobalLimit" | "TakeOrderedAndProject" => Flow::Stops,
        "SortMergeJoin" => match child {
            _ if says("FullOuter") => Flow::Streams,
            0 if says("LeftOuter") || says("LeftAnti") => Flow::Streams,
            1 if says("RightOuter") => Flow::Streams,
            0 if says("Inner") || says("LeftSemi") => Flow::Stops,
            _ => Flow::Opaque,
        },
        "ShuffledHashJoin" if says(["BuildLeft", "BuildRight"][child.min(1)]) => Flow::Blocks,
        "ShuffledHashJoin" | "BroadcastHashJoin" => Flow::Skips,
        "BroadcastNestedLoopJoin" if says("Inner") || says("Cross") => Flow::Skips,
        "MapPartitions"
        | "MapGroups"
        | "CoGroup"
        | "MapInPandas"
        | "MapInArrow"
        | "FlatMapGroupsInPandas"
        | "WindowGroupLimit"
        | "Sample"
        | "CollectTail"
        | "CometCollectLimit"
        | "CometLocalLimit"
        | "CometGlobalLimit"
        | "CometSortMergeJoin"
        | "CometHashJoin"
        | "CometBroadcastHashJoin" => Flow::Opaque,
        _ => return None,
    })
}
