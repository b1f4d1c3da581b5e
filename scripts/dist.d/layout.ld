/* The kernel maps a program in windows of 64 kB. This keeps what start-up and an idle
   drainit use in the first two, what a stop uses in the third, and the rest behind.
   The patterns match module paths in mangled names. A wrong one costs only memory. */

SECTIONS {
    .text.stop : {
        *(.text*5model8delivery* .text*5model8dispatch* .text*5model6ledger* .text*5model6record* .text*5model4tree*)
        *(.text*5model10signalling* .text*5model5scope* .text*5model4kill* .text*5model9survivors* .text*5model7forward*)
        *(.text*5model4idle* .text*5model4port* .text*5model7outcome* .text*5model5hooks* .text*5model10foreground*)
        *(.text*6looked* .text*11app_is_over* .text*5Model5begin* .text*5model7process7Process*)
        *(.text*3sys4scan* .text*3sys6errand* .text*3sys6helper* .text*7Witness5start* .text*7Witness3got* .text*9Witnesses5reach* .text*3sys4mark*)
        *(.text*3sys6procfs* .text*3sys7details* .text*3sys4kill* .text*5slice4sort*)
        *(.text*10Supervisor6report* .text*8Reporter6finish* .text*8Launcher4hook* .text*6report6ending* .text*5model6ending*)
    }
    .text.rare : {
        *(.text*6report4exec* .text*6report9rehearsal* .text*6report9survivors* .text*5notes4line* .text*5notes5holds*)
        *(.text._RN*3sys7sockets* .text*5ready5probe* .text*5ready7request* .text*5given7unknown* .text*5given7nearest*)
        *(.text*3sys9ancestors* .text*7nesting8leave_to* .text*10json_array* .text*10serde_json2de* .text*10serde_json4read* .text*10serde_json5error*)
        *(.text*6strsim* .text*3std2io* .text*3std3sys2fs* .text*6anyhow3fmt* .text*3fmt5Debug* .text*11signal_hook*)
        *(.text*16unknown_variable* .text*15is_contained_in* .text*14TwoWaySearcher* .text*3net6parser* .text*10Supervisor13answer_probes*)
        *alloc.lo(.text*) *free.lo(.text*) *vdso.lo(.text*)
        *(.rodata*4HELP* .rodata*7LICENSE*)
    }
} INSERT AFTER .text;

/* Last, so that all other data shares one page with the start of the heap. */
SECTIONS {
    .reserve (NOLOAD) : { *(.bss*4HEAP*) }
} INSERT AFTER .bss;
