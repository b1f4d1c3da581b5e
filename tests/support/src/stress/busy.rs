//! A machine with no CPU to spare.

use std::sync::Arc;

/// Keeps every core busy until it is dropped.
pub struct BusyCores {
    _alive: Arc<()>,
}

impl BusyCores {
    pub fn start() -> BusyCores {
        let alive = Arc::new(());
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            let alive = Arc::downgrade(&alive);
            std::thread::spawn(move || {
                while alive.strong_count() > 0 {
                    std::hint::spin_loop();
                }
            });
        }
        BusyCores { _alive: alive }
    }
}
