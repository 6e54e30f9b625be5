// SPDX-License-Identifier: GPL-2.0
/*
 * The hooks make packed records, which are the cheaper ones to make and to queue. This turns them
 * into nests, for a reader that has not asked for PERFLEDGER_SESSION_PACKED.
 */
#include "record.h"

static void unpack_task(struct pl_record *rec, void *buf, const struct nlattr *packed)
{
	struct perfledger_task task;

	memcpy(&task, nla_data(packed), sizeof(task));
	pl_record_start(rec, buf, task.type);
	pl_record_u64(rec, PERFLEDGER_REC_TIME, task.time);
	pl_record_thread(rec, &task.thread);

	if (task.type != PERFLEDGER_A_RENAME && task.type != PERFLEDGER_A_EXIT)
		pl_record_u64(rec, PERFLEDGER_REC_CGROUP, task.cgroup);
	if (task.type == PERFLEDGER_A_TASK || task.type == PERFLEDGER_A_FORK)
		pl_record_u32(rec, PERFLEDGER_REC_PARENT_PID, task.parent_pid);
	if (task.type == PERFLEDGER_A_FORK)
		pl_record_u32(rec, PERFLEDGER_REC_PARENT_TID, task.parent_tid);
	if (task.wait_status >= 0)
		pl_record_u32(rec, PERFLEDGER_REC_WAIT_STATUS, task.wait_status);
}

static void unpack_mmap(struct pl_record *rec, void *buf, const struct nlattr *packed)
{
	const u8 *build_id = nla_data(packed) + sizeof(struct perfledger_mmap);
	struct perfledger_mmap map;

	memcpy(&map, nla_data(packed), sizeof(map));
	pl_record_start(rec, buf, PERFLEDGER_A_MMAP);
	pl_record_u64(rec, PERFLEDGER_REC_TIME, map.time);
	pl_record_u32(rec, PERFLEDGER_REC_TID, map.tid);
	pl_record_u32(rec, PERFLEDGER_REC_PID, map.pid);
	pl_record_u64(rec, PERFLEDGER_REC_EXEC_ID, map.exec_id);
	pl_record_u64(rec, PERFLEDGER_REC_CGROUP, map.cgroup);
	pl_record_u64(rec, PERFLEDGER_REC_ADDR, map.addr);
	pl_record_u64(rec, PERFLEDGER_REC_LEN, map.len);
	pl_record_u64(rec, PERFLEDGER_REC_OFFSET, map.offset);
	pl_record_u32(rec, PERFLEDGER_REC_PROT, map.prot);
	pl_record_u32(rec, PERFLEDGER_REC_MAP_FLAGS, map.map_flags);
	pl_record_u32(rec, PERFLEDGER_REC_BUILD_ID_STATUS, map.build_id_status);

	if (map.build_id_len)
		pl_record_put(rec, PERFLEDGER_REC_BUILD_ID, build_id, map.build_id_len);
	if (map.path_len)
		pl_record_put(rec, PERFLEDGER_REC_PATH, build_id + map.build_id_len, map.path_len);
	if (map.has_inode) {
		pl_record_u32(rec, PERFLEDGER_REC_DEV_MAJOR, map.dev_major);
		pl_record_u32(rec, PERFLEDGER_REC_DEV_MINOR, map.dev_minor);
		pl_record_u64(rec, PERFLEDGER_REC_INODE, map.inode);
	}
	if (map.file) {
		pl_record_u64(rec, PERFLEDGER_REC_SIZE, map.size);
		pl_record_u64(rec, PERFLEDGER_REC_MTIME, map.mtime);
		pl_record_u64(rec, PERFLEDGER_REC_FILE, map.file);
	}
	if (map.digest)
		pl_record_u64(rec, PERFLEDGER_REC_DIGEST, map.digest);
}

/* @buf needs PL_RECORD_SIZE more bytes than @record has. A nest is copied as it is. */
const struct nlattr *pl_record_unpack(const struct nlattr *record, void *buf)
{
	struct pl_record rec;

	if (record->nla_type == PERFLEDGER_A_PACKED_TASK)
		unpack_task(&rec, buf, record);
	else if (record->nla_type == PERFLEDGER_A_PACKED_MMAP)
		unpack_mmap(&rec, buf, record);
	else
		return memcpy(buf, record, record->nla_len);
	return pl_record_end(&rec);
}
