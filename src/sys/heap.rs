//! Memory that is there from the start. libc's allocator asks the kernel as it goes,
//! which costs time at start-up and can fail in the middle of a stop.

use linked_list_allocator::Heap;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::UnsafeCell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// Enough for a stop of several hundred processes. A page costs nothing until it is used.
const RESERVE: usize = 1536 * 1024;
/// Blocks of this size come from the kernel when they can, so that they go back to it.
const LARGE: usize = 128 * 1024;

#[repr(C)]
pub struct Reserve {
    heap: UnsafeCell<MaybeUninit<Heap>>,
    is_set_up: UnsafeCell<bool>,
    bytes: UnsafeCell<MaybeUninit<[u8; RESERVE]>>,
}

// SAFETY: only `entry!` makes one, for a program that runs one thread at a time, and no handler that allocates.
unsafe impl Sync for Reserve {}

impl Reserve {
    #[doc(hidden)]
    pub const fn for_one_thread() -> Reserve {
        Reserve {
            heap: UnsafeCell::new(MaybeUninit::uninit()),
            is_set_up: UnsafeCell::new(false),
            bytes: UnsafeCell::new(MaybeUninit::uninit()),
        }
    }

    fn with_heap<T>(&self, change: impl FnOnce(&mut Heap) -> T) -> T {
        // SAFETY: one thread runs at a time, and `Heap` does not allocate, so this is the only
        // reference. The bytes are static, and are given to the heap once.
        unsafe {
            if !self.is_set_up.get().replace(true) {
                (*self.heap.get()).write(Heap::new(self.bytes.get().cast(), RESERVE));
            }
            change((*self.heap.get()).assume_init_mut())
        }
    }
}

// SAFETY: each block goes back to the allocator that it came from, which its address tells.
unsafe impl GlobalAlloc for Reserve {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let reserve = || self.with_heap(|heap| heap.allocate_first_fit(layout).ok());
        // SAFETY: the caller's promises about the layout are the same.
        let system = || NonNull::new(unsafe { System.alloc(layout) });
        let block = if layout.size() < LARGE { reserve().or_else(system) } else { system().or_else(reserve) };
        block.map_or(std::ptr::null_mut(), NonNull::as_ptr)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller passes a block from `alloc`, which is not null, with its layout.
        unsafe {
            match block.addr().wrapping_sub(self.bytes.get().addr()) < RESERVE {
                true => self.with_heap(|heap| heap.deallocate(NonNull::new_unchecked(block), layout)),
                false => System.dealloc(block, layout),
            }
        }
    }
}
