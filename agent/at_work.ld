/* Linux maps a program in 64 KiB at a time, so code that an idle agent never runs is kept together.
   Nothing but its resident size depends on these names. */
SECTIONS {
  .text.at_work : {
    /* These run at the start. They come first, or the patterns below would take them. */
    *(.text.*11add_methods* .text.*15add_job_methods* .text._ZN7bellhop5agent*[a-z][CD][12]E*)
    *(.text.*10claim_init* .text.*9open_root* .text.*8Launcher5limit* .text.*parse_network_config*)
    *(.text.*7bounded* .text.*7Journal4open* .text.*open_journal_dir* .text.*14kill_leftovers*)
    *(.text.*10TreeKiller5sweep*)
    /* Streams of numbers, money and time, which come with any use of a locale. */
    *libstdc++.a:*locale-inst.o(.text._ZNK*_get* .text._ZNK*_put*)
    /* Failures. */
    *libstdc++.a:cp-demangle.o(.text*)
    *(.text.*wrapexcept* .text.unlikely*)
    /* Handlers with their params and results, and whole features. */
    *(.text.*bellhop5agent[0-9][a-z]*.actor .text.*bellhop6detail*code*7methods*)
    *(.text._ZN*bellhop5agent4scan* .text._ZN*bellhop5agent6compat*)
    *(.text.*bellhop6detail*code*5agent*)
    *(.text._ZN7bellhop5agent4boot* .text._ZN7bellhop5agent5stats* .text._ZN7bellhop5agent6update*)
    *(.text._ZN7bellhop5agent7machine* .text._ZN7bellhop5agent7forward*)
    /* Last, and so together, since most work needs these. */
    *(.text._ZN7bellhop5agent4exec* .text._ZNK7bellhop5agent4exec* .text._ZN7bellhop7Workers3run*)
    *(.text._ZN7bellhop5agent2fs* .text._ZNK7bellhop5agent2fs*)
  }
} INSERT BEFORE .text;
