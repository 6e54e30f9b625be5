// SPDX-License-Identifier: GPL-2.0
#include "views/html/page.h"

#define INCLUDE(file) ".incbin \"views/html/" file "\"\n"
#define STRING(name, files) \
	asm(".pushsection .rodata\n.globl " #name "\n" #name ":\n" files ".byte 0\n.popsection")

STRING(page_style, INCLUDE("page.css"));
STRING(page_script, INCLUDE("page.js") INCLUDE("selection.js") INCLUDE("axis.js")
	INCLUDE("timeline.js") INCLUDE("cells.js") INCLUDE("metrics.js") INCLUDE("counts.js")
	INCLUDE("samples.js") INCLUDE("table.js") INCLUDE("frames.js") INCLUDE("wall_clock.js")
	INCLUDE("flame.js"));
