//! The idle binary's memory, which depends on the patterns in scripts/dist.d/layout.ld.

use support::Sandbox;

fn resident_kb(init: &str) -> u64 {
    let sandbox = Sandbox::new();
    let run = sandbox.serve(&format!("{init} -- app"));
    run.settle();
    let file = |pid: i32, name: &str| std::fs::read_to_string(format!("/proc/{pid}/{name}")).unwrap();
    let child = |&pid: &i32| file(pid, &format!("task/{pid}/children")).trim().parse().ok();
    let mut line_of_descent = std::iter::successors(Some(run.pid()), child);
    let pid = line_of_descent.find(|&pid| init.starts_with(file(pid, "comm").trim())).unwrap();
    let rollup = file(pid, "smaps_rollup");
    let line = rollup.lines().find_map(|line| line.strip_prefix("Rss:")).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

#[test]
fn an_idle_drainit_needs_at_most_half_the_memory_of_tini() {
    let tinis = resident_kb("tini-static");
    for init in
        ["drainit", "drainit --deadline 25s --port 8080 --delay 2s --success 143 --log-format json -v"]
    {
        let ours = resident_kb(init);
        assert!(2 * ours <= tinis, "{init}: {ours} kB, and tini {tinis} kB");
    }
}
