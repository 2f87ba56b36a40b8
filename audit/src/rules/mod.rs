//! The rules: events go in, and findings come out. There is no I/O, lock or clock here.

mod demand;
mod execution;
mod lineage;
mod operators;
mod outputs;
mod plans;
mod stage;
mod tally;
mod targets;
mod verdict;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use self::execution::Execution;
use self::outputs::Outputs;
use self::stage::Stage;
use self::verdict::{Account, Evidence, Sql};
use crate::event::{Event, Malformed, Origin, Settings, StageInfo, TaskEnd};
use crate::finding::{Application, Finding, Identity, Incident, Read, Reason, Verdict};

// What Spark never ends, because it dropped the event, is ended once there is this much of it.
const MAX_JOBS: usize = 2_000;
const MAX_STAGES: usize = 2_000;
const MAX_EXECUTIONS: usize = 500;
const MAX_PLAN_BYTES: usize = 32 << 20;

/// Follows the log of one application.
#[derive(Default)]
pub struct Auditor {
    identity: Arc<Identity>,
    spark: Option<String>,
    settings: Settings,
    protected: bool,
    ended: bool,
    has_events: bool,
    /// The stages of each running job.
    jobs: BTreeMap<u32, Vec<u32>>,
    /// How many running jobs have each stage.
    users: BTreeMap<u32, usize>,
    stages: BTreeMap<u32, Stage>,
    executions: BTreeMap<u64, Execution>,
    outputs: Outputs,
    /// The first plan that was needed and could not be read, since the last event.
    bad_plan: Option<Malformed>,
    pub findings: Vec<Finding>,
}

impl Auditor {
    pub fn new(log: &str) -> Self {
        let identity = Identity { app: log.to_owned(), log: log.to_owned(), ..Identity::default() };
        Self { identity: Arc::new(identity), ..Self::default() }
    }

    pub fn take(&mut self, event: Event) -> Result<(), Malformed> {
        match event {
            Event::LogStart { spark } => {
                // Logs may have been concatenated.
                self.finish();
                self.spark = spark;
            }
            Event::ApplicationStart { id, attempt, name, user } => {
                let log = self.identity.log.clone();
                self.identity = Arc::new(Identity { app: id.unwrap_or_else(|| log.clone()), attempt, name, user, log });
            }
            Event::Environment(settings) => self.settings = settings,
            Event::ApplicationEnd => self.ended = true,
            Event::JobStart { job, stages, empty_stages } => self.start_job(job, stages, &empty_stages),
            Event::JobEnd { job } => self.end_job(job),
            Event::StageSubmitted(info, origin) => self.submit_stage(info, origin),
            Event::StageCompleted { stage, attempt, succeeded, completion } => {
                if !self.stages.contains_key(&stage) {
                    self.submit_stage(completion.info()?, Origin::default());
                }
                if let Some(stage) = self.stages.get_mut(&stage) {
                    stage.completed(attempt, succeeded, completion, &mut self.outputs);
                }
            }
            Event::TaskEnd(task) => self.end_task(&task),
            Event::ExecutionStart { execution, root, description, plan } => {
                let started = self.executions.entry(execution).or_default();
                (started.root, started.description) = (root, description);
                self.replace_plan(execution, plan);
            }
            Event::PlanUpdate { execution, plan } => self.replace_plan(execution, plan),
            Event::DriverUpdates { execution, values } => {
                if let Some(execution) = self.executions.get_mut(&execution) {
                    execution.set_driver_values(values);
                }
            }
            Event::ExecutionEnd { execution } => self.end_execution(execution),
            Event::Coverage { protected } => self.protected = protected,
            Event::Incident(event) => {
                self.findings.push(Finding::Incident(Incident { of: self.identity.clone(), event }))
            }
            Event::Other => {}
        }
        self.has_events = true;
        self.bad_plan.take().map_or(Ok(()), Err)
    }

    /// Judges what is still open, and starts afresh.
    pub fn finish(&mut self) {
        while let Some(&stage) = self.stages.keys().next() {
            self.close_stage(stage);
        }
        while let Some(&execution) = self.executions.keys().next_back() {
            self.end_execution(execution);
        }
        let done = std::mem::replace(self, Self::new(&self.identity.log));
        self.findings = done.findings;
        if done.has_events {
            let Self { identity: of, spark, protected, ended, .. } = done;
            self.findings.push(Finding::Application(Application { of, spark, protected, ended }));
        }
    }

    fn start_job(&mut self, job: u32, stages: Vec<u32>, empty_stages: &[StageInfo]) {
        self.end_job(job);
        for empty in empty_stages {
            self.outputs.open(empty.id, empty.rdds[0].id, 0);
        }
        stages.iter().for_each(|&stage| *self.users.entry(stage).or_default() += 1);
        self.jobs.insert(job, stages);
        if self.jobs.len() > MAX_JOBS
            && let Some(&oldest) = self.jobs.keys().next()
        {
            self.end_job(oldest);
        }
    }

    /// Until now Spark could have run any of its stages again.
    fn end_job(&mut self, job: u32) {
        let mut stages = self.jobs.remove(&job).unwrap_or_default();
        stages.sort_unstable();
        for stage in stages {
            if let Entry::Occupied(mut users) = self.users.entry(stage) {
                *users.get_mut() -= 1;
                if *users.get() == 0 {
                    users.remove();
                    self.close_stage(stage);
                }
            }
        }
    }

    fn submit_stage(&mut self, info: StageInfo, origin: Origin) {
        if let Some(stage) = self.stages.get_mut(&info.id) {
            return stage.retry(&info);
        }
        if self.stages.len() == MAX_STAGES
            && let Some(&oldest) = self.stages.keys().next()
        {
            self.close_stage(oldest);
        }
        let mut stage = Stage::new(info, origin);
        stage.pipelined = stage.info.parents.iter().filter_map(|id| self.stages.get(id)).any(|parent| !parent.finished);
        self.stages.insert(stage.info.id, stage);
    }

    fn end_task(&mut self, task: &TaskEnd) {
        match (self.stages.get_mut(&task.stage), &task.counts, task.partition) {
            (Some(stage), ..) => stage.task_ended(task, &mut self.outputs),
            // A speculative copy can succeed after its job has.
            (None, Some(counts), Some(map)) => self.outputs.record(task.stage, map, counts.written, counts.exchange),
            (None, Some(_), None) => self.outputs.doubt(task.stage),
            (None, None, _) => {}
        }
        if task.counts.is_none() && self.settings.attempts_mix {
            self.outputs.doubt(task.stage);
        }
    }

    fn close_stage(&mut self, id: u32) {
        let Some(mut stage) = self.stages.remove(&id).filter(|stage| !stage.info.parents.is_empty()) else { return };
        let mut evidence = stage.evidence(&mut self.outputs);
        evidence.doubt = evidence.doubt.or(self.counts_its_own_way(&evidence).then_some(Reason::Foreign));
        let accounts = evidence.judge(None);
        match stage.origin.execution.and_then(|id| self.executions.get_mut(&id)) {
            Some(execution) if accounts.iter().any(|account| account.verdict != Verdict::Balanced) => {
                // AQE may drop this stage from its next plan.
                self.bad_plan = execution.read_plan().err().or(self.bad_plan.take());
                execution.waiting.push((stage, evidence));
            }
            execution => {
                let description = execution.and_then(|execution| execution.description.clone());
                self.report(&stage, accounts, description.as_deref(), &[]);
            }
        }
    }

    fn counts_its_own_way(&self, evidence: &Evidence) -> bool {
        let is_foreign = |class: &Option<String>, known: &[&str]| {
            class.as_ref().is_some_and(|class| !known.contains(&class.trim().rsplit('.').next().unwrap_or_default()))
        };
        is_foreign(
            &self.settings.shuffle_manager,
            &["sort", "SORT", "tungsten-sort", "SortShuffleManager", "CometShuffleManager"],
        ) || is_foreign(&self.settings.serializer, &["JavaSerializer", "KryoSerializer"])
            && evidence.inputs.iter().any(|(input, _)| input.rdd_reader.is_some())
    }

    fn replace_plan(&mut self, execution: u64, plan: &[u8]) {
        self.executions.entry(execution).or_default().replace_plan(plan);
        while let Some(&oldest) = self.executions.keys().find(|&&id| id != execution)
            && (self.executions.len() > MAX_EXECUTIONS
                || self.executions.values().map(Execution::unread_bytes).sum::<usize>() > MAX_PLAN_BYTES)
        {
            self.end_execution(oldest);
        }
    }

    fn end_execution(&mut self, id: u64) {
        let Some(mut execution) = self.executions.remove(&id).filter(|it| !it.waiting.is_empty()) else { return };
        self.bad_plan = execution.read_plan().err().or(self.bad_plan.take());
        let mut targets = std::mem::take(&mut execution.plans.targets);
        if let Some(root) = execution.root.and_then(|root| self.executions.get_mut(&root)) {
            self.bad_plan = root.read_plan().err().or(self.bad_plan.take());
            targets.extend(root.plans.targets.iter().cloned());
        }
        let targets = Vec::from_iter(targets);
        for (stage, evidence) in &execution.waiting {
            let updated = stage.accumulators().unwrap_or_default();
            let sql = Sql { plans: &execution.plans, driver_values: &execution.driver_values, updated: &updated };
            self.report(stage, evidence.judge(Some(sql)), execution.description.as_deref(), &targets);
        }
    }

    fn report(&mut self, stage: &Stage, accounts: Vec<Account>, description: Option<&str>, targets: &[String]) {
        let query = description.or(stage.origin.description.as_deref()).unwrap_or(&stage.info.call_site.0);
        self.findings.extend(accounts.into_iter().map(|Account { verdict, written, read, expected, map_stages }| {
            Finding::Read(Read {
                of: self.identity.clone(),
                verdict,
                written,
                read,
                expected,
                stage: stage.info.id,
                map_stages,
                execution: stage.origin.execution,
                time: stage.info.time,
                query: query.to_owned(),
                wrote: if verdict == Verdict::Unbalanced { targets.to_vec() } else { Vec::new() },
            })
        }));
    }
}
