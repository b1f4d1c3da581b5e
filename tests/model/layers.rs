//! Imports in src/ run one way: between its parts, and between the files of each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// Each may import only those before it.
const LAYERS: [&str; 11] =
    ["text", "facts", "config", "model", "sys", "http", "report", "ready", "cli", "launch", "supervisor"];

type Module = Vec<String>;

fn read_modules(folder: &Path, path: &Module, modules: &mut BTreeMap<Module, String>) {
    for file in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = file.file_stem().unwrap().to_str().unwrap().to_owned();
        let module = if name == "mod" { path.clone() } else { [&path[..], &[name]].concat() };
        if file.is_dir() {
            read_modules(&file, &module, modules);
        } else if !["lib", "main"].contains(&&*module[0]) {
            let text = fs::read_to_string(file).unwrap();
            modules
                .insert(module, text.lines().filter(|line| !line.trim_start().starts_with("//")).collect());
        }
    }
}

/// Every path with two parts or more, and each item of a `{...}` after one.
fn paths(code: &str) -> Vec<Vec<&str>> {
    let is_path = |c: char| c.is_alphanumeric() || "_:".contains(c);
    let last_path = |text: &'_ str| text.rfind(|c| !is_path(c)).map_or(0, |at| at + 1);
    let mut paths: Vec<Vec<&str>> = code
        .split(|c| !is_path(c))
        .filter(|word| word.contains("::") && !word.ends_with("::"))
        .map(|word| word.split("::").collect())
        .collect();
    for (at, _) in code.match_indices("::{") {
        let (prefix, items) = (&code[last_path(&code[..at])..at], code[at + 3..].split('}').next().unwrap());
        paths
            .extend(items.split(',').map(|item| prefix.split("::").chain(item.trim().split("::")).collect()));
    }
    paths
}

fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let mut modules = BTreeMap::new();
    read_modules(&support::project().join("src"), &Vec::new(), &mut modules);
    let resolve = |from: &Module, path: Vec<&str>| {
        let mut found = from.clone();
        for part in path {
            match part {
                "crate" => found.clear(),
                "super" => _ = found.pop(),
                "self" => {}
                _ if modules.contains_key(&[&found[..], &[part.into()]].concat()) => found.push(part.into()),
                _ => break,
            }
        }
        found
    };
    let imports_of = |from, code| {
        paths(code)
            .into_iter()
            .map(|path| resolve(from, path))
            .filter(|to| to != from && !to.is_empty())
            .collect()
    };
    modules.iter().map(|(module, code)| (module.clone(), imports_of(module, code))).collect()
}

#[test]
fn each_part_imports_only_those_below_it() {
    let layer = |module: &Module| {
        LAYERS.iter().position(|name| *name == module[0]).expect("a new part needs a layer")
    };
    for (module, imports) in imports() {
        for import in imports {
            assert!(layer(&import) <= layer(&module), "{module:?} imports {import:?}");
        }
    }
}

#[test]
fn no_file_is_in_an_import_circle() {
    let mut left = imports();
    assert!(left.values().flatten().count() > 200, "the imports were not found");
    let is_at_an_end = |left: &BTreeMap<Module, BTreeSet<Module>>, module: &Module| {
        !left[module].iter().any(|import| left.contains_key(import))
            || !left.values().any(|imports| imports.contains(module))
    };
    while let Some(module) = left.keys().find(|module| is_at_an_end(&left, module)).cloned() {
        left.remove(&module);
    }
    assert!(left.is_empty(), "these import each other: {:?}", left.keys());
}
