//! What a stage's RDDs say: which shuffles it reads, how often, and whether it must read them to the end.

use std::collections::BTreeMap;

use super::demand::{Demand, Flow};
use crate::event::{Rdd, StageInfo};

/// Methods that take all the rows of an RDD, whether they start a job or make another RDD on the way.
const ACTIONS: &[&str] = &[
    "aggregate",
    "collect",
    "collectAsMap",
    "count",
    "countByKey",
    "countByValue",
    "fold",
    "foreach",
    "max",
    "min",
    "reduce",
    "saveAsHadoopDataset",
    "saveAsHadoopFile",
    "saveAsNewAPIHadoopDataset",
    "saveAsNewAPIHadoopFile",
    "saveAsObjectFile",
    "saveAsSequenceFile",
    "saveAsTextFile",
    "sum",
    "takeOrdered",
    "top",
];
/// Methods whose reader combines or sorts all its rows as soon as it is made.
const EAGER_SHUFFLES: &[&str] = &[
    "aggregateByKey",
    "cogroup",
    "combineByKey",
    "combineByKeyWithClassTag",
    "countByKey",
    "countByValue",
    "distinct",
    "foldByKey",
    "fullOuterJoin",
    "groupBy",
    "groupByKey",
    "groupWith",
    "intersection",
    "join",
    "leftOuterJoin",
    "reduceByKey",
    "repartitionAndSortWithinPartitions",
    "rightOuterJoin",
    "sortBy",
    "sortByKey",
    "subtract",
    "subtractByKey",
    "treeAggregate",
    "treeReduce",
];
const LAZY_SHUFFLES: &[&str] = &["coalesce", "partitionBy", "repartition"];
const ROW_BY_ROW: &[&str] =
    &["filter", "flatMap", "flatMapValues", "glom", "keyBy", "keys", "map", "mapValues", "union", "values"];
/// Classes that compute each partition of each parent once. Comet's own has no name.
const ONCE_THROUGH: &[&str] = &[
    "",
    "CoGroupedRDD",
    "CoalescedRDD",
    "CometNativeShuffleInputRDD",
    "MapPartitionsRDD",
    "MapPartitionsWithEvaluatorRDD",
    "PairwiseRDD",
    "PartitionerAwareUnionRDD",
    "PartitionwiseSampledRDD",
    "PythonRDD",
    "SQLExecutionRDD",
    "SQLPartitioningAwareUnionRDD",
    "SubtractedRDD",
    "UnionRDD",
    "ZippedPartitionsRDD2",
    "ZippedPartitionsWithEvaluatorRDD",
];
const SQL_READERS: &[&str] = &["ShuffledRowRDD", "CometShuffledBatchRDD"];

/// All the ways that lead from a stage's last RDD to another.
#[derive(Clone, Copy, Debug)]
pub struct Paths {
    /// How often each partition is computed, at most.
    pub times: u64,
    /// SQL operators count as streaming here: the plan knows better.
    pub demand: Demand,
    pub cached: bool,
    /// No RDD on the way is of an unknown class.
    pub familiar: bool,
    under_sql: bool,
}

/// A shuffle that a stage reads.
#[derive(Clone, Copy, Debug)]
pub struct Input {
    /// The last RDD of the stage that writes it.
    pub source: u32,
    /// The RDD that reads it, unless it is SQL's. One RDD can be the source of several shuffles, but not in SQL.
    pub rdd_reader: Option<u32>,
    pub paths: Paths,
    /// How many readers a complete run of the stage opens.
    pub readers: u64,
    /// Of the widest RDD that reads it.
    pub partitions: u32,
}

impl Paths {
    fn join(self, other: Self) -> Self {
        Self {
            times: self.times.saturating_add(other.times),
            demand: self.demand.and(other.demand),
            cached: self.cached || other.cached,
            familiar: self.familiar && other.familiar,
            under_sql: self.under_sql || other.under_sql,
        }
    }

    /// A stored partition is not computed at all. One that may go to disk is computed whole.
    fn through_cache(mut self, rdd: &Rdd) -> Self {
        if rdd.storage.disk || rdd.storage.memory {
            self.cached = true;
            self.demand.starts = false;
            self.demand.finishes = rdd.storage.disk || self.demand.finishes && !self.under_sql;
        }
        self
    }

    fn through(mut self, rdd: &Rdd, parent: &Rdd) -> Self {
        let (class, method) = (class(rdd), rdd.scope.0.as_str());
        let is_sql = is_sql(method) && class != "SQLExecutionRDD";
        let flow = match class {
            // SQL that scans an RDD, whose plan then ends here.
            _ if self.under_sql && !is_sql => Flow::Opaque,
            // Above this, to start on an RDD is only to ask for its iterator. SQL's operators wait for more.
            "SQLExecutionRDD" => Flow::Chains,
            _ if is_sql => Flow::Streams,
            "CoalescedRDD" => Flow::Chains,
            _ if [ROW_BY_ROW, LAZY_SHUFFLES, EAGER_SHUFFLES, ACTIONS].iter().any(|it| it.contains(&method)) => {
                Flow::Streams
            }
            "MapPartitionsRDD" => Flow::Stops,
            _ => Flow::Opaque,
        };
        self.demand = flow.pass(self.demand);
        self.under_sql |= is_sql;
        if class == "UnsafeCartesianRDD" {
            self.times = self.times.saturating_mul((rdd.partitions / parent.partitions.max(1)).into());
        } else {
            // A cached RDD is often renamed, and always in SQL.
            let renamed = (rdd.storage.disk || rdd.storage.memory) && !class.ends_with("RDD");
            self.familiar &= ONCE_THROUGH.contains(&class) || renamed && rdd.partitions == parent.partitions;
        }
        self
    }
}

fn class(rdd: &Rdd) -> &str {
    rdd.name.as_ref().map_or("", |name| &name.0)
}

/// Operators have capital letters, and methods do not.
fn is_sql(scope: &str) -> bool {
    scope.starts_with(|letter: char| letter.is_ascii_uppercase()) || scope.ends_with("Internal")
}

/// What a stage that writes no shuffle takes of its last RDD. The action is the method that started its job.
pub fn result_demand(stage: &StageInfo, action: &str) -> Demand {
    // An RDD's `count` opens no scope, so only the call site names it.
    let action = if action.is_empty() && stage.call_site.0.starts_with("count at ") { "count" } else { action };
    let takes_all = match stage.rdds.first() {
        // How SQL gets rows to the driver. Before Spark 4, `isEmpty` takes one row with no limit in the plan.
        Some(last) if last.scope.0 == "mapPartitionsInternal" => action == "collect" || is_sql(action),
        Some(last)
            if is_sql(&last.scope.0) && class(last) != "SQLExecutionRDD" && (action.is_empty() || is_sql(action)) =>
        {
            true
        }
        _ => ACTIONS.contains(&action) || ["sortBy", "sortByKey", "treeAggregate", "treeReduce"].contains(&action),
    };
    if takes_all { Demand::ALL } else { Demand::SOME }
}

/// The shuffles that a stage reads, given what is taken of its last RDD.
pub fn inputs(stage: &StageInfo, demand: Demand) -> Vec<Input> {
    let rdds: BTreeMap<_, _> = stage.rdds.iter().map(|rdd| (rdd.id, rdd)).collect();
    let start = Paths { times: 1, demand, cached: false, familiar: true, under_sql: false };
    let mut reached = BTreeMap::from_iter(stage.rdds.first().map(|last| (last.id, start)));
    let mut inputs = Vec::new();
    let mut of_sql = BTreeMap::new();

    // An RDD is made after its parents, so by falling ids each comes after all that lead to it.
    while let Some((id, paths)) = reached.pop_last() {
        let rdd = rdds[&id];
        let paths = paths.through_cache(rdd);
        let (class, method) = (class(rdd), rdd.scope.0.as_str());
        let only_shuffles = class == "ShuffledRDD" || SQL_READERS.contains(&class);
        for &source in &rdd.parents {
            let readers = paths.times.saturating_mul(rdd.partitions.into());
            match rdds.get(&source) {
                // A checkpoint, which reads no shuffle.
                Some(_) if source >= id => {}
                Some(parent) if !only_shuffles => {
                    let paths = paths.through(rdd, parent);
                    reached.entry(source).and_modify(|known| *known = known.join(paths)).or_insert(paths);
                }
                _ if is_sql(method) || SQL_READERS.contains(&class) => {
                    let paths = Paths { familiar: paths.familiar && SQL_READERS.contains(&class), ..paths };
                    (of_sql.entry(source))
                        .and_modify(|known: &mut Input| {
                            known.paths = known.paths.join(paths);
                            known.readers = known.readers.saturating_add(readers);
                            known.partitions = known.partitions.max(rdd.partitions);
                        })
                        .or_insert(Input { source, rdd_reader: None, paths, readers, partitions: rdd.partitions });
                }
                _ => {
                    let eager = EAGER_SHUFFLES.contains(&method);
                    let demand = if paths.under_sql { Demand::NONE } else { paths.demand };
                    let paths = Paths {
                        demand: if eager { Flow::Blocks.pass(demand) } else { demand },
                        familiar: paths.familiar && (eager || LAZY_SHUFFLES.contains(&method)),
                        ..paths
                    };
                    inputs.push(Input { source, rdd_reader: Some(id), paths, readers, partitions: rdd.partitions });
                }
            }
        }
    }
    inputs.extend(of_sql.into_values());
    // Each shuffle has one parent stage. If they do not match, some dependency was taken for the wrong kind.
    if inputs.len() != stage.parents.len() {
        inputs.iter_mut().for_each(|input| input.paths.familiar = false);
    }
    inputs
}
