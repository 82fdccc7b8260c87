//! The queue in front of the store: whatever is waiting runs in one call, in order.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::{Duration, Instant};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use redis::Value;
use tokio::sync::{Notify, oneshot};

use crate::backend::{Backend, Link, LinkDown};
use crate::clock::StoreClock;
use crate::rules::Rules;
use crate::step::{Args, Step, StoreError, into_bytes, read_reply};
use crate::steps::node::Ping;

/// A full batch holds Redis for some 20 ms. Only a saturated store sees one, and then large ones are what help.
const BATCH_COST: usize = 2048;
const BATCH_BYTES: usize = 1024 * 1024;
/// With this many batches waiting, new steps get `Unavailable`.
const QUEUED_BATCHES: usize = 64;
/// A batch that has waited this long gets `Unavailable` too, so that every request is answered within 5 s.
const LONGEST_WAIT: Duration = Duration::from_millis(1800);
/// How long a step that nobody waits for may wait for company.
const LINGER: Duration = Duration::from_millis(5);
/// The store's free memory is looked up again after this long, or this many bytes.
const MEASURE_INTERVAL: Duration = Duration::from_millis(500);
const MEASURE_BYTES: usize = 256 * 1024;

const OVERLOADED: StoreError = StoreError::Unavailable("the store is overloaded");

/// One node's way into the store. Clones share the queue, and so the order.
#[derive(Clone)]
pub struct Store {
    queue: Arc<Queue>,
    pub(crate) node: Arc<Node>,
}

/// What a node's two connections, for steps and for the lease, know together.
pub(crate) struct Node {
    pub id: String,
    pub backend: Backend,
    pub rules: Rules,
    /// The generation of the lease, which fences every step.
    pub generation: AtomicU64,
    /// A batch failed, so the store may hold more or less than the node believes.
    pub in_doubt: AtomicBool,
    pub clock: StoreClock,
    /// Held through each batch of steps and each claim, or a new generation would fence the batch under way.
    pub turn: tokio::sync::Mutex<()>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Purpose {
    Steps,
    Lease,
}

#[derive(Default)]
struct Queue {
    batches: Mutex<VecDeque<Batch>>,
    started: Notify,
    urgent: Notify,
}

struct Batch {
    args: Args,
    callbacks: Vec<Answer<Value>>,
    cost: usize,
    opened: Instant,
    urgent: bool,
}

impl Store {
    /// Connects in the background. Steps are refused until a [`Lease`](crate::Lease) is acquired.
    pub fn new(backend: Backend, server_id: &str, rules: Rules) -> Self {
        let (generation, in_doubt, clock, turn) = Default::default();
        let node = Node { id: server_id.into(), backend, rules, generation, in_doubt, clock, turn };
        Self::connect(Arc::new(node), Purpose::Steps)
    }

    pub(crate) fn connect(node: Arc<Node>, purpose: Purpose) -> Self {
        let queue = Arc::<Queue>::default();
        let runner = Runner { link: node.backend.link(), node: node.clone(), memory: MemoryGauge::default() };
        tokio::spawn(runner.run(queue.clone(), purpose));
        Self { queue, node }
    }

    pub fn server_id(&self) -> &str {
        &self.node.id
    }

    /// Rises each time the node joins or rejoins the cluster.
    pub fn generation(&self) -> u64 {
        self.node.generation.load(Ordering::Relaxed)
    }

    /// False from a failed call until the node has rejoined.
    pub fn is_reachable(&self) -> bool {
        !self.node.in_doubt.load(Ordering::Relaxed)
    }

    /// Queues a step. `done` runs on the task that every step shares, so it must be quick.
    pub fn submit<S: Step>(&self, step: &S, done: impl FnOnce(Result<S::Output, StoreError>) + Send + 'static) {
        self.enqueue(step, true, done);
    }

    /// Like `submit`, for a step that nobody waits for.
    pub fn submit_lazily<S: Step>(&self, step: &S, done: impl FnOnce(Result<S::Output, StoreError>) + Send + 'static) {
        self.enqueue(step, false, done);
    }

    /// Queues a step now, whether or not the future is awaited.
    pub fn run<S: Step>(&self, step: &S) -> impl Future<Output = Result<S::Output, StoreError>> + use<S> {
        answer(|done| self.submit(step, done))
    }

    /// Waits until every step submitted so far has run or failed.
    pub async fn settled(&self) {
        let _ = self.run(&Ping).await;
    }

    fn enqueue<S: Step>(
        &self,
        step: &S,
        urgent: bool,
        done: impl FnOnce(Result<S::Output, StoreError>) + Send + 'static,
    ) {
        let mut batches = self.queue.batches.lock();
        if batches.back().is_none_or(Batch::is_full) {
            if batches.len() == QUEUED_BATCHES {
                drop(batches);
                return done(Err(OVERLOADED));
            }
            batches.push_back(Batch {
                args: Args::default(),
                callbacks: Vec::new(),
                cost: 0,
                opened: Instant::now(),
                urgent,
            });
            self.queue.started.notify_one();
        }
        let batch = batches.back_mut().expect("one was just made sure of");
        batch.args.step(step);
        batch.cost += step.cost();
        batch.callbacks.push(Box::new(|reply| done(reply.and_then(read_reply::<S>))));
        if urgent && !std::mem::replace(&mut batch.urgent, true) {
            self.queue.urgent.notify_waiters();
        }
    }
}

/// The callback that [`answer`] hands out.
pub type Answer<T> = Box<dyn FnOnce(Result<T, StoreError>) + Send>;

/// Makes a call that takes a callback now, and gives its outcome as a future.
pub fn answer<T: Send + 'static>(call: impl FnOnce(Answer<T>)) -> BoxFuture<'static, Result<T, StoreError>> {
    let (sender, receiver) = oneshot::channel();
    call(Box::new(|result| drop(sender.send(result))));
    Box::pin(async { receiver.await.unwrap_or(Err(StoreError::Unreachable("the node is stopping"))) })
}

impl Queue {
    async fn next(&self) -> Batch {
        loop {
            let company = self.urgent.notified();
            let can_linger = {
                let batches = self.batches.lock();
                batches.front().map(|batch| !batch.urgent && !batch.is_full())
            };
            match can_linger {
                None => self.started.notified().await,
                Some(can_linger) => {
                    if can_linger {
                        let _ = tokio::time::timeout(LINGER, company).await;
                    }
                    return self.batches.lock().pop_front().expect("only this task takes batches");
                }
            }
        }
    }
}

impl Batch {
    fn is_full(&self) -> bool {
        self.cost >= BATCH_COST || self.args.size() >= BATCH_BYTES
    }
}

struct Runner {
    link: Link,
    node: Arc<Node>,
    memory: MemoryGauge,
}

impl Runner {
    async fn run(mut self, queue: Arc<Queue>, purpose: Purpose) {
        let node = self.node.clone();
        loop {
            let Batch { args, callbacks, opened, .. } = queue.next().await;
            let _turn = if purpose == Purpose::Steps { Some(node.turn.lock().await) } else { None };
            let outcome = if opened.elapsed() > LONGEST_WAIT { Err(OVERLOADED) } else { self.call(args).await };
            match outcome {
                Ok(replies) => callbacks.into_iter().zip(replies).for_each(|(done, reply)| done(Ok(reply))),
                Err(error) => callbacks.into_iter().for_each(|done| done(Err(error.clone()))),
            }
        }
    }

    async fn call(&mut self, steps: Args) -> Result<std::vec::IntoIter<Value>, StoreError> {
        let Node { id, rules, generation, in_doubt, clock, .. } = &*self.node;
        let mut header = Args::default();
        header.bytes(id).number(generation.load(Ordering::Relaxed)).bytes(self.memory.before(&steps));
        rules.write(header.number(clock.now_us()));
        header.flag(in_doubt.load(Ordering::Relaxed));
        let replies = self.link.run(header, steps).await.map_err(|LinkDown(cause)| {
            in_doubt.store(true, Ordering::Relaxed);
            StoreError::Unreachable(cause)
        });
        let mut replies = replies?.into_iter();
        self.memory.set(replies.next().and_then(into_bytes).is_some_and(|state| state == b"full"));
        Ok(replies)
    }
}

/// Remembers whether the store is nearly full, because asking costs as much as several messages.
#[derive(Default)]
struct MemoryGauge {
    full: bool,
    measured: Option<Instant>,
    bytes_since: usize,
}

impl MemoryGauge {
    fn before(&mut self, steps: &Args) -> &'static str {
        self.bytes_since += steps.size();
        if self.bytes_since >= MEASURE_BYTES || self.measured.is_none_or(|at| at.elapsed() >= MEASURE_INTERVAL) {
            (self.measured, self.bytes_since) = (Some(Instant::now()), 0);
            return "measure";
        }
        if self.full { "full" } else { "room" }
    }

    fn set(&mut self, full: bool) {
        if full && !self.full {
            tracing::warn!(
                "the store is nearly full (Redis's maxmemory, or the disk): sends are refused until there is room"
            );
        }
        self.full = full;
    }
}
