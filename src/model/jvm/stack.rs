//! What one thread is doing, judged from its frames, innermost first.

use crate::facts::jvm::Text;
use crate::text::contains;

/// The lists below are words. These are the starts of class names.
const JDK: &str = "java. javax. jdk. sun. com.sun.";
const LIBRARIES: &str = "jakarta. kotlin scala. org.apache. org.eclipse. org.springframework. org.hibernate. \
    org.jboss. org.postgresql. org.slf4j. ch.qos. com.google. com.mysql. com.rabbitmq. com.zaxxer. io.grpc. \
    io.netty. oracle. redis.";

/// The rest are the ends of methods' names. Whatever runs above one of these is a task. Tomcat's pool has the
/// JDK's names.
const POOLS: &str =
    "ThreadPoolExecutor.runWorker ForkJoinPool.runWorker TimerThread.mainLoop QueuedThreadPool.runJob";
/// The same, and it is never a poll loop: a request to the JDK's HTTP server, or a virtual thread.
const SURE_TASKS: &str = "ServerImpl$Exchange.run vm.Continuation.run";
/// Where libraries wait for work.
const IDLING: &str = "ThreadPoolExecutor.getTask ThreadPoolExecutor.processWorkerExit \
    ManagedSelector$SelectorProducer.select KafkaConsumer.poll";
/// What a poll loop calls to wait for work.
const SOURCES: &str = "Queue.take Queue.poll Deque.take Deque.poll Deque.takeFirst Deque.pollFirst ReferenceQueue.remove \
    SelectorImpl.select ServerSocket.accept ServerSocketChannelImpl.accept WatchService.take WatchService.poll";
/// A poll loop waits this few calls into its task. A wait that is deeper is more likely one for a reply.
const SHALLOW: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Doing {
    /// It belongs to no pool.
    #[default]
    Other,
    Idle,
    /// It is awake between two tasks.
    Stirring,
    Task,
    PollLoop,
    /// It waits for the shutdown hooks.
    Exiting,
}

/// Whose code a frame is. The greater says more.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Code {
    #[default]
    None,
    Jdk,
    Library,
    App,
}

#[derive(Clone, Copy, Default)]
pub struct Stack {
    pub doing: Doing,
    /// The first frame of the code that says the most.
    pub at: Text,
    pub code: Code,
    pub awaits_pool: bool,
    /// Its innermost frame is native code, which is where a thread blocks.
    is_blocked: bool,
    /// The frames so far that are not the JDK's, and those of them that only link a lambda.
    depth: usize,
    lambdas: usize,
    /// The innermost of those has called one of `SOURCES`.
    awaits_work: bool,
}

impl Stack {
    /// Takes the next frame, as `com.shop.Ledger.flush(Ledger.java:88)`.
    pub fn push(&mut self, frame: &[u8]) {
        if matches!(self.doing, Doing::Idle | Doing::Stirring) {
            return;
        }
        let method = frame.split(|&byte| byte == b'(').next().unwrap_or_default();
        let starts = |list: &str| list.split(' ').any(|start| method.starts_with(start.as_bytes()));
        let ends = |list: &str| list.split(' ').any(|end| method.ends_with(end.as_bytes()));
        if self.code == Code::None {
            self.is_blocked = frame.ends_with(b"Native Method)") && !ends(".unpark .nanoTime");
        }
        if self.doing == Doing::Other {
            self.doing = match () {
                _ if ends(IDLING) => self.between_tasks(),
                _ if ends(SURE_TASKS) => Doing::Task,
                _ if ends("Shutdown.runHooks") => Doing::Exiting,
                _ if !ends(POOLS) => Doing::Other,
                // The JDK has endless tasks of its own, such as the one that waits for a child process.
                _ if self.depth == 0 => self.between_tasks(),
                _ if self.is_blocked && self.awaits_work && self.depth - self.lambdas <= SHALLOW => {
                    Doing::PollLoop
                }
                _ => Doing::Task,
            };
        }
        self.awaits_pool |= ends(".awaitTermination");
        let mut code = Code::Jdk;
        if !starts(JDK) {
            let is_lambda = contains(method, b"$$Lambda");
            (self.depth, self.lambdas) = (self.depth + 1, self.lambdas + usize::from(is_lambda));
            code = if is_lambda || starts(LIBRARIES) { Code::Library } else { Code::App };
        } else if self.depth == 0 {
            self.awaits_work = ends(SOURCES);
        }
        if code > self.code {
            (self.code, self.at) = (code, Text::new(frame));
        }
    }

    fn between_tasks(&self) -> Doing {
        if self.is_blocked { Doing::Idle } else { Doing::Stirring }
    }
}
