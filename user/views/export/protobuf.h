/* SPDX-License-Identifier: GPL-2.0 */
/* The Makefile puts this before protoc's code, to send its calls through base/library.h. */
#ifndef PL_VIEWS_EXPORT_PROTOBUF_H
#define PL_VIEWS_EXPORT_PROTOBUF_H

#include <protobuf-c/protobuf-c.h>

#include "base/library.h"

#define PROTOBUF(name) library_symbol(LIBRARY_PROTOBUF, name)

#define protobuf_c_empty_string			""
#define protobuf_c_message_free_unpacked	PROTOBUF(protobuf_c_message_free_unpacked)
#define protobuf_c_message_get_packed_size	PROTOBUF(protobuf_c_message_get_packed_size)
#define protobuf_c_message_pack			PROTOBUF(protobuf_c_message_pack)
#define protobuf_c_message_pack_to_buffer	PROTOBUF(protobuf_c_message_pack_to_buffer)
#define protobuf_c_message_unpack		PROTOBUF(protobuf_c_message_unpack)

#endif
