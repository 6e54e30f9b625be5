// SPDX-License-Identifier: GPL-2.0
/* The build id in an MMAP record, and each reason for there being none. */
#include "lib/elf_image.h"
#include "lib/harness.h"
#include "lib/mapping.h"

#define ID .id = "0123456789abcdefghij", .id_len = 20

FIXTURE(build_id) {
	struct session *session;
};

FIXTURE_SETUP(build_id)
{
	enter_scratch_dir();
	self->session = session__new(OPTIONS(.flags = EXEC_MAPS));
}

FIXTURE_TEARDOWN(build_id)
{
}

/* One file is overwritten again and again, so an id that was cached would show. */
static struct record *record_of(struct session *session, struct elf_image image)
{
	return record_of_mapping(session, elf_image__save(image, "file"));
}

static bool has_id(const struct record *map, const void *id, int len)
{
	return map->build_id_len == len && !memcmp(map->build_id, id, len);
}

#define EXPECT_STATUS(status, image) \
	EXPECT_EQ(PERFLEDGER_BUILD_ID_##status, record_of(self->session, image)->build_id_status)

#define EXPECT_FOUND(...) \
	EXPECT_TRUE(has_id(record_of(self->session, ELF(ID, __VA_ARGS__)), "0123456789abcdefghij", 20))

TEST_F(build_id, of_every_length_with_zero_bytes)
{
	uint8_t zeros[PERFLEDGER_MAX_BUILD_ID] = {}, mixed[PERFLEDGER_MAX_BUILD_ID];

	for (int len = 1; len <= PERFLEDGER_MAX_BUILD_ID; len++) {
		const uint8_t *id = len % 2 ? zeros : mixed;

		for (int i = 0; i < len; i++)
			mixed[i] = i % 3 ? 255 - len - i : 0;
		EXPECT_TRUE(has_id(record_of(self->session, ELF(.id = id, .id_len = len)), id, len))
			TH_LOG("length %d", len);
	}
}

TEST_F(build_id, of_a_32_bit_file)
{
	EXPECT_FOUND(.is_32_bit = true);
}

TEST_F(build_id, behind_other_headers_and_notes)
{
	EXPECT_FOUND(.other_headers = 255);
	EXPECT_FOUND(.other_notes = 255);
}

TEST_F(build_id, across_a_page_boundary)
{
	for (long offset = PAGE - 36; offset <= PAGE; offset += 4)
		EXPECT_FOUND(.notes_offset = offset);
}

TEST_F(build_id, too_long)
{
	uint8_t id[PERFLEDGER_MAX_BUILD_ID + 1] = {};

	EXPECT_STATUS(TOO_LONG, ELF(.id = id, .id_len = sizeof(id)));
}

TEST_F(build_id, no_note)
{
	EXPECT_STATUS(NO_NOTE, ELF());
	EXPECT_STATUS(NO_NOTE, ELF(.other_notes = 3));
}

TEST_F(build_id, not_elf)
{
	struct elf_image image = ELF(ID);

	image.bytes[EI_MAG3] = 'X';
	EXPECT_STATUS(NOT_ELF, image);
	image.size = 0;
	EXPECT_STATUS(NOT_ELF, image);
}

TEST_F(build_id, no_regular_file)
{
	/* The guest's /dev may forbid execution. */
	TRY(mknod("zero", S_IFCHR | 0600, stat_of("/dev/zero").st_rdev));
	EXPECT_EQ(PERFLEDGER_BUILD_ID_NO_FILE,
		  record_of_mapping(self->session, TRY(open("zero", O_RDONLY)))->build_id_status);
}

TEST_F(build_id, malformed)
{
	struct elf_image images[] = { ELF(ID), ELF(ID), ELF(ID), ELF(ID), ELF(ID) };

	images[0].id_note->n_descsz = UINT32_MAX;
	images[1].id_note->n_namesz = UINT32_MAX - 2;
	images[2].size -= 10;
	((Elf64_Ehdr *)images[3].bytes)->e_phoff = UINT64_MAX - 8;
	((Elf64_Ehdr *)images[4].bytes)->e_phentsize = 1;
	for (size_t i = 0; i < ARRAY_SIZE(images); i++) {
		EXPECT_STATUS(MALFORMED, images[i])
			TH_LOG("image %zu", i);
	}
	EXPECT_STATUS(MALFORMED, ELF(ID, .other_headers = 256));
	EXPECT_STATUS(MALFORMED, ELF(ID, .other_notes = 256));
}

static bool is_cached(int fd, long offset)
{
	void *addr = map_fd(fd, PAGE, PROT_READ, MAP_PRIVATE, offset);
	unsigned char resident;

	TRY(mincore(addr, PAGE, &resident));
	TRY(munmap(addr, PAGE));
	return resident & 1;
}

/* The module remembers where the note is only in a file that has been left alone for a while. */
static int reopen_settled(int fd)
{
	TRY(close(fd));
	usleep(100000);
	return TRY(open("file", O_RDONLY));
}

TEST_F(build_id, of_a_file_that_was_mapped_before)
{
	int fd = reopen_settled(elf_image__save(ELF(ID, .other_notes = 3), "file")), writable;

	for (int i = 0; i < 3; i++)
		EXPECT_TRUE(has_id(record_of_mapping(self->session, fd), "0123456789abcdefghij", 20));

	/* The note stays where it was, and so does the size. */
	writable = TRY(open("file", O_WRONLY));
	TRY(write(writable, "text", 4));
	EXPECT_EQ(PERFLEDGER_BUILD_ID_NOT_ELF, record_of_mapping(self->session, fd)->build_id_status);
	fd = reopen_settled(writable);
	EXPECT_EQ(PERFLEDGER_BUILD_ID_NOT_ELF, record_of_mapping(self->session, fd)->build_id_status);
}

TEST_F(build_id, not_cached_and_not_read)
{
	const long far = 256 * PAGE;
	int fd = elf_image__save(ELF(ID, .notes_offset = far), "/var/tmp/cold");
	char byte;

	TRY(unlink("/var/tmp/cold"));
	TRY(fsync(fd));
	ASSERT_EQ(0, posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM));
	WAIT_UNTIL(!posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) && !is_cached(fd, 0) &&
		   !is_cached(fd, far));

	for (long offset = 0; offset <= far; offset += far) {
		struct record *map = record_of_mapping(self->session, fd);

		EXPECT_EQ(PERFLEDGER_BUILD_ID_NOT_CACHED, map->build_id_status);
		EXPECT_EQ(PERFLEDGER_MAP_HELD, map->map_flags);
		EXPECT_FALSE(is_cached(fd, offset));
		TRY(pread(fd, &byte, 1, offset));
	}
	EXPECT_EQ(20, record_of_mapping(self->session, fd)->build_id_len);
}

int main(int argc, char **argv)
{
	return run_with_warm_hooks(argc, argv);
}
