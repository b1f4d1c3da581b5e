/* The kernel maps a program in windows of 64 kB. This keeps what start-up and an idle drainit use
   together, then what a stop uses, then the rest. The patterns match module paths in mangled names.
   One that no longer matches costs memory, which a test of the idle binary then reports. */

SECTIONS {
    .text.idle : { *(.text*5notes5level* .text*4Stop7advance* .text*10Supervisor11descriptors*) }
    .text.rare : {
        *(.text*3sys3jvm* .text*5model3jvm* .text*6report3jvm* .text*5drain4jobs* .text*9rehearsal* .text*3sys4load*)
        *(.text*4http8exchange* .text*4http6client* .text*4http5hosts* .text*4http3dns* .text*8httparse* .text*3net6parser*)
        *(.text*6report4exec* .text*9survivors* .text*6report7verdict* .text*6report5notes* .text*11termination*)
        *(.text*3sys7sockets* .text*10net_tables* .text*5drain4idle* .text*5drain5ports* .text*5drain4lull*)
        *(.text*5ready5probe* .text*5ready7request* .text*13answer_probes* .text*10supervisor8fallback*)
        *(.text*8hifijson*)
        *(.text*5given7unknown* .text*6strsim* .text*3std2io* .text*3std2fs* .text*3fmt5Debug* .text*11signal_hook*)
        *(.text*15is_contained_in* .text*14TwoWaySearcher*)
        *alloc.lo(.text*) *free.lo(.text*) *vdso.lo(.text*)
        *(.rodata*4HELP* .rodata*7LICENSE*)
    }
    .text.stop : {
        *(.text*5model8delivery* .text*5model4stop* .text*5model4scan* .text*5model6roster* .text*5model7tracked*)
        *(.text*5model8deadline* .text*5model4exit* .text*5model7forward* .text*5model5drain* .text*5model6record*)
        *(.text*5model8programs* .text*5model8classify* .text*5model5hooks* .text*5model5Parts* .text*5facts4tree*)
        *(.text*5facts7process7Process* .text*3sys4scan* .text*3sys6procfs* .text*10open_files* .text*3sys5pipes*)
        *(.text*10held_pipes* .text*3sys5owner* .text*3sys7scripts* .text*3sys4kill* .text*3sys5sleep* .text*5slice4sort*)
        *(.text*6report6ending*)
    }
} INSERT AFTER .text;

/* Last, so that all other data shares one page with the start of the heap. */
SECTIONS {
    .reserve (NOLOAD) : { *(.bss*4HEAP*) *(.bss*6STACKS*) }
} INSERT AFTER .bss;
