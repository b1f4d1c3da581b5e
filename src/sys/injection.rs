//! Real faults on demand, for tests. No released binary has this.
//!
//! `INJECT_FAULT='panic at Note(Signalling'` panics just before the first event or action whose `Debug` form
//! starts so. One `*` may stand for any text.
//! The other faults are `allocation`, `overflow` and `access`, and `errand-` may come before each.

use super::errand;
use std::fmt::Debug;
use std::hint::black_box;

pub fn at(step: &dyn Debug) {
    let Ok(order) = std::env::var("INJECT_FAULT") else { return };
    let Some((fault, start)) = order.split_once(" at ") else { return };
    let (step, (start, later)) = (format!("{step:?}"), start.split_once('*').unwrap_or((start, "")));
    if step.starts_with(start) && step.contains(later) {
        match fault.strip_prefix("errand-") {
            Some(fault) => _ = errand::run(|| commit(fault)),
            None => commit(fault),
        }
    }
}

fn commit(fault: &str) {
    match fault {
        "allocation" => drop(black_box(Vec::<u8>::with_capacity(isize::MAX as usize))),
        "overflow" => _ = descend(u32::MAX),
        // SAFETY: none, on purpose. Nothing is mapped there.
        "access" => unsafe { std::ptr::dangling_mut::<u8>().write_volatile(0) },
        _ => panic!("injected"),
    }
}

fn descend(depth: u32) -> u8 {
    let frame = black_box([0; 1024]);
    if depth == 0 { 0 } else { descend(depth - 1) ^ black_box(&frame)[0] }
}
