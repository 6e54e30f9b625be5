// SPDX-License-Identifier: GPL-2.0
#include "base/text.h"

char *text__to_utf8(const char *bytes)
{
	GString *text = g_string_new(NULL);
	const char *bad;

	for (; !g_utf8_validate(bytes, -1, &bad); bytes = bad + 1) {
		g_string_append_len(text, bytes, bad - bytes);
		g_string_append_printf(text, "\\x%02x", (guchar)*bad);
	}
	return g_string_free(g_string_append(text, bytes), FALSE);
}

bool text__is_control(gunichar c)
{
	return c < 0x20 || (c >= 0x7f && c <= 0x9f) || c == 0x061c || c == 0x200e || c == 0x200f ||
	       (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char *text__printable(const char *bytes)
{
	g_autofree char *valid = text__to_utf8(bytes);
	GString *text = g_string_new(NULL);

	for (const char *p = valid; *p; p = g_utf8_next_char(p)) {
		gunichar c = g_utf8_get_char(p);

		if (!text__is_control(c))
			g_string_append_unichar(text, c);
		else if (c == '\n' || c == '\t')
			g_string_append(text, c == '\n' ? "\\n" : "\\t");
		else if (c < 0x80)
			g_string_append_printf(text, "\\x%02x", c);
		else
			g_string_append_printf(text, "\\u%04x", c);
	}
	return g_string_free(text, FALSE);
}

char *text__hex(const void *bytes, size_t len)
{
	static const char digits[] = "0123456789abcdef";
	const guchar *in = bytes;
	char *hex = g_malloc0(2 * len + 1);

	for (size_t i = 0; i < len; i++) {
		hex[2 * i] = digits[in[i] >> 4];
		hex[2 * i + 1] = digits[in[i] & 15];
	}
	return hex;
}
