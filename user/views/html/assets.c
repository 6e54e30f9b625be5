// SPDX-License-Identifier: GPL-2.0
#include "views/html/page.h"

#define INCLUDE(file) ".incbin \"views/html/" file "\"\n"
#define STRING(name, files) \
	asm(".pushsection .rodata\n.globl " #name "\n" #name ":\n" files ".byte 0\n.popsection")

STRING(page_style, INCLUDE("page.css"));
STRING(page_script, INCLUDE("page.js") INCLUDE("table.js") INCLUDE("timeline.js")
	INCLUDE("flame.js"));
