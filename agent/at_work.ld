/* Linux maps a program in 64 KiB at a time, so code that an idle agent never runs is kept together.
   Nothing but its resident size depends on these names. */
SECTIONS {
  .text.at_work : {
    /* These run at the start. They come first, or the patterns below would take them. */
    *(.text.*11add_methods*)
    /* Streams of numbers, money and time, which come with any use of a locale. */
    *libstdc++.a:*locale-inst.o(.text._ZNK*_get* .text._ZNK*_put*)
    /* Failures. */
    *libstdc++.a:cp-demangle.o(.text*)
    *(.text.*wrapexcept* .text.unlikely*)
    /* Handlers with their params and results, and whole features. */
    *(.text.*bellhop5agent[0-9][a-z]*.actor .text.*bellhop6detail*code*7methods*)
    *(.text._ZN*bellhop5agent4scan* .text._ZN*bellhop5agent6compat*)
    *(.text._ZN*bellhop5agent4boot* .text._ZN*bellhop5agent5stats*)
  }
} INSERT BEFORE .text;
