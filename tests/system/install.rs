//! Each way to get drainit gives one that does its main job. scripts/dist must have run.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use support::{Run, Sandbox, output, private_network, private_pids, project};

const VERSION: &str = env!("CARGO_PKG_VERSION");

fn dist(name: &str) -> PathBuf {
    project().join("dist").join(name)
}

/// Runs a script in the sandbox's folder, outside the checkout, which is `$PROJECT`.
#[track_caller]
fn shell(sandbox: &Sandbox, script: &str) -> String {
    // Some of these compile drainit, and must leave the CPUs to the tests beside them.
    let mut bash = Command::new("nice");
    bash.args(["-n19", "bash", "-euo", "pipefail", "-c", script])
        .current_dir(sandbox.dir())
        .env("PROJECT", project());
    output(bash.env_remove("CARGO_TARGET_DIR"))
}

/// As PID 1 it stops an app behind a shell, and it knows its commit.
#[track_caller]
fn assert_does_the_main_job(sandbox: &Sandbox, drainit: &[&str]) {
    let run = sandbox.start(&[drainit, &["--", "sh", "-c", "app; echo next"]].concat());
    run.wait_for("app ready");
    let outcome = run.stop();
    assert_eq!((outcome.code, outcome.stdout.as_str()), (7, "app ready\napp got TERM\napp done\n"));

    let commit = shell(sandbox, "git -C \"$PROJECT\" rev-parse HEAD");
    let version = sandbox.run(&[drainit, &["--version"]].concat()).stdout;
    assert_eq!(version, format!("drainit {VERSION} - git.{commit:.7}\n"));
}

/// A CPU's names to drainit, Debian, Docker, Python and qemu.
struct Cpu {
    name: &'static str,
    debian: &'static str,
    docker: &'static str,
    python: &'static str,
    qemu: Option<&'static str>,
}

#[rustfmt::skip]
const CPUS: [Cpu; 5] = [
    Cpu { name: "x86_64", debian: "amd64", docker: "amd64", python: "x86_64", qemu: None },
    Cpu { name: "aarch64", debian: "arm64", docker: "arm64", python: "aarch64", qemu: Some("qemu-aarch64-static") },
    Cpu { name: "armv7", debian: "armhf", docker: "arm/v7", python: "armv7l", qemu: Some("qemu-arm-static") },
    Cpu { name: "ppc64le", debian: "ppc64el", docker: "ppc64le", python: "ppc64le", qemu: Some("qemu-ppc64le-static") },
    Cpu { name: "s390x", debian: "s390x", docker: "s390x", python: "s390x", qemu: Some("qemu-s390x-static") },
];

impl Cpu {
    /// The file is this CPU's binary, and does the main job.
    #[track_caller]
    fn assert_installed(&self, sandbox: &Sandbox, path: &str) {
        shell(sandbox, &format!(r#"cmp {path} "$PROJECT/dist/drainit-{}""#, self.name));
        assert_does_the_main_job(sandbox, &Vec::from_iter(self.qemu.into_iter().chain([path])));
    }
}

/// A sandbox with that architecture's .deb installed below `root`.
fn with_deb(architecture: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let deb = dist(&format!("drainit_{VERSION}_{architecture}.deb"));
    sandbox.write("root/var/lib/dpkg/status", "");
    // A slim system's settings leave out man pages.
    let options = ["--root=root", "--log=dpkg.log", "--path-include=*", "--force-architecture", "--install"];
    output(Command::new("dpkg").args(options).arg(deb).current_dir(sandbox.dir()));
    sandbox
}

#[test]
fn each_deb() {
    for cpu in &CPUS {
        let sandbox = with_deb(cpu.debian);
        cpu.assert_installed(&sandbox, "root/usr/bin/drainit");
        assert!(sandbox.read("root/usr/share/doc/drainit/copyright").starts_with("MIT License"));
    }
}

#[test]
fn pip_picks_the_wheel_for_this_machine() {
    let sandbox = Sandbox::new();
    shell(
        &sandbox,
        r#"/usr/bin/python3 -m venv venv
        venv/bin/pip install --no-index --find-links "$PROJECT/dist" drainit"#,
    );
    assert_does_the_main_job(&sandbox, &["venv/bin/drainit"]);
    shell(&sandbox, "venv/bin/pip uninstall --yes drainit; test ! -e venv/bin/drainit");
}

#[test]
fn each_wheel_for_glibc_and_for_musl() {
    let sandbox = Sandbox::new();
    shell(&sandbox, "/usr/bin/python3 -m venv venv");
    for cpu in &CPUS {
        for libc in ["manylinux2014", "musllinux_1_1"] {
            let platform = format!("{libc}_{}", cpu.python);
            let from_dist = r#"--no-index --find-links "$PROJECT/dist" --only-binary :all: drainit"#;
            shell(&sandbox, &format!("venv/bin/pip install --platform {platform} -t {platform} {from_dist}"));
            cpu.assert_installed(&sandbox, &format!("{platform}/bin/drainit"));
        }
    }
}

#[test]
fn copy_from_the_image_takes_the_binary_for_each_platform() {
    for cpu in &CPUS {
        let sandbox = Sandbox::new();
        let (image, platform) = (dist(&format!("drainit-{VERSION}.oci.tar")), cpu.docker);
        let stages = "AS drainit\nFROM scratch\nCOPY --from=drainit /drainit /drainit\n";
        sandbox.write("context/Dockerfile", format!("FROM oci-archive:{} {stages}", image.display()));
        let podman = r#"unshare --mount --net "$PROJECT/tests/platforms/podman.sh" "$PWD/podman""#;
        shell(&sandbox, &format!("{podman} build --platform linux/{platform} --output built context"));
        cpu.assert_installed(&sandbox, "built/drainit");
    }
}

/// Builds an image that copies from that one, and takes the binary out of it.
fn assert_docker_copies_from(sandbox: &Sandbox, image: &str) {
    sandbox.write("context/Dockerfile", format!("FROM scratch\nCOPY --from={image} /drainit /drainit\n"));
    shell(
        sandbox,
        r#"container=$(docker create "$(docker build --quiet context)" /drainit)
        trap 'docker rm "$container"' EXIT
        docker cp "$container:/drainit" copied"#,
    );
    CPUS[0].assert_installed(sandbox, "./copied");
}

#[test]
fn docker_loads_the_image() {
    let sandbox = Sandbox::new();
    shell(&sandbox, &format!(r#"docker load --input "$PROJECT/dist/drainit-{VERSION}.oci.tar""#));
    assert_docker_copies_from(&sandbox, &format!("drainit:{VERSION}-amd64"));
}

/// As the release workflow does, with a folder in the registry's place.
#[test]
fn skopeo_copies_every_platform_of_the_image() {
    let sandbox = Sandbox::new();
    let index = shell(
        &sandbox,
        &format!(
            r#"skopeo copy --quiet --all "oci-archive:$PROJECT/dist/drainit-{VERSION}.oci.tar" dir:copy
            skopeo inspect --raw dir:copy"#
        ),
    );
    let index: serde_json::Value = serde_json::from_str(&index).unwrap();
    assert_eq!(index["manifests"].as_array().unwrap().len(), CPUS.len());
}

#[test]
fn the_readmes_local_image() {
    let sandbox = Sandbox::new();
    shell(&sandbox, r#""$PROJECT/scripts/image" drainit-test-readme"#);
    assert_docker_copies_from(&sandbox, "drainit-test-readme");
}

#[test]
fn the_packaged_crate() {
    let sandbox = Sandbox::new();
    shell(
        &sandbox,
        r#"cargo package --locked --allow-dirty --no-verify --manifest-path "$PROJECT/Cargo.toml" --target-dir .
        tar -xf package/drainit-*.crate
        cargo install --locked --path drainit-* --root root"#,
    );
    assert_does_the_main_job(&sandbox, &["root/bin/drainit"]);
}

#[test]
fn cargo_install_from_git() {
    let sandbox = Sandbox::new();
    shell(&sandbox, r#"cargo install --locked --git "file://$PROJECT" --root root"#);
    assert_does_the_main_job(&sandbox, &["root/bin/drainit"]);
}

#[test]
fn a_second_build_in_another_folder_gives_the_same_bytes() {
    let sandbox = Sandbox::new();
    let checked = shell(
        &sandbox,
        r#"git clone --quiet "$PROJECT" again
        git -C "$PROJECT" diff --binary HEAD | git -C again apply --allow-empty
        umask 077
        # Only one CPU's binary is built again, and then every package.
        again/scripts/dist x86_64 >&2
        (cd "$PROJECT/dist" && cp drainit-{aarch64,armv7,ppc64le,s390x} drainit.* _drainit ~-/again/dist)
        (cd again && scripts/dist.d/pack)
        cd again/dist && sha256sum --check "$PROJECT/dist/SHA256SUMS""#,
    );
    assert_eq!(checked.lines().count() + 1, fs::read_dir(sandbox.path("again/dist")).unwrap().count());
}

#[test]
fn the_man_page_renders_with_every_option() {
    let sandbox = with_deb("amd64");
    let page =
        shell(&sandbox, "MANWIDTH=200 LC_ALL=C man --warnings -M root/usr/share/man drainit 2>warnings");
    assert_eq!(sandbox.read("warnings"), "");
    let help = sandbox.run(&["drainit", "--help"]).stdout;
    let options: Vec<_> = help.split([' ', '\n', '.']).filter(|word| word.starts_with("--")).collect();
    assert!(options.contains(&"--deadline"), "{help}");
    options.iter().for_each(|option| assert!(page.contains(option), "{option} is not in {page}"));
}

/// In that shell, on a pty, Tab turns `--vers` into an option that drainit accepts.
fn assert_completes(shell: &str, load: &str) {
    let sandbox = with_deb("amd64");
    let mut terminal = sandbox.pid1(&["script", "-qec", shell, "/dev/null"]);
    let mut run = Run::start(terminal.env("TERM", "vt100").stdin(Stdio::piped()));
    let mut keyboard = run.stdin();
    write!(keyboard, "{load}; printf 'load%s\\n' ed\r").unwrap();
    run.wait_for("loaded");
    write!(keyboard, "drainit --vers\t\r").unwrap();
    run.wait_for(&format!("drainit {VERSION} - git."));
}

#[test]
fn bash_completes_an_option() {
    assert_completes("bash --norc", "source root/usr/share/bash-completion/completions/drainit");
}

#[test]
fn zsh_completes_an_option() {
    assert_completes(
        "zsh -f",
        "fpath+=$PWD/root/usr/share/zsh/vendor-completions; autoload compinit; compinit -u",
    );
}

#[test]
fn fish_completes_an_option() {
    let load = "source root/usr/share/fish/vendor_completions.d/drainit.fish";
    let offers = with_deb("amd64").run(&["fish", "-Nc", &format!("{load}; complete -C 'drainit --vers'")]);
    assert!(offers.stdout.starts_with("--version\t"), "{offers:#?}");
}

#[test]
fn the_demo_loses_the_examples_tasks_and_then_keeps_them() {
    private_network();
    support::private_tmp();
    let mut demo = private_pids();
    demo.arg(project().join("scripts/demo"));
    let outcome = Run::start(demo.stdout(Stdio::piped()).stderr(Stdio::piped())).finish();
    let finished = outcome.stdout.split("$ drainit").skip(1).map(|stop| stop.matches(" finished\n").count());
    assert_eq!(Vec::from_iter(finished), [0, 4], "{outcome:#?}");
    outcome.assert_ends(0, &["FAIL", "in the middle of 4 tasks", "PASS"]);
}
