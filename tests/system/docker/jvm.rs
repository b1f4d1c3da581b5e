//! A JVM with no hook and one whose hook hangs, as another user, with no capability and a read-only root.

use super::container::Container;
use super::images::{base, with_drainit};
use std::sync::LazyLock;
use support::jvm::{assert_finished, classes};

static IMAGE: LazyLock<String> = LazyLock::new(|| with_drainit(&format!("FROM {}\nUSER 65532", base("jre"))));

fn shop(options: &str, arguments: &str) -> Container {
    let (locks, volume) =
        ("--read-only --cap-drop=ALL --security-opt=no-new-privileges", classes().join("com"));
    let line =
        format!("{locks} -v{}:/app/com:ro {options} {} java -cp /app {arguments}", volume.display(), *IMAGE);
    let container = Container::run(&line.split_whitespace().collect::<Vec<_>>());
    container.wait_until_up("ready");
    container
}

#[test]
fn with_a_tmpfs_its_tasks_finish_and_its_hook_is_named() {
    let outcome =
        shop("--tmpfs=/tmp -eDRAINIT_FINISH_JOBS=1", "-Dtask=1500 com.shop.Shop pool none").stop(&[]);
    assert_finished(&outcome, 4);
    assert_eq!(outcome.stderr, "");
    let outcome = shop("--tmpfs=/tmp -eDRAINIT_DEADLINE=3", "com.shop.Shop none monitor").stop(&[]);
    outcome.assert_ends(
        137,
        &["'ledger-hook', at com.shop.Ledger.flush(", "a lock that 'pool-1-thread-1' holds"],
    );
    assert_eq!(outcome.stdout, "ready\n");
}

#[test]
fn without_one_it_says_why_not_and_gives_the_threads_names() {
    let outcome =
        shop("-eDRAINIT_FINISH_JOBS=1 -eDRAINIT_DEADLINE=3", "com.shop.Shop none monitor").stop(&[]);
    let says = ["not waited for: it needs a /tmp that it can write", "since the signal: 'ledger-hook'"];
    outcome.assert_ends(137, &says);
    assert_eq!(outcome.stdout, "ready\n");
}
