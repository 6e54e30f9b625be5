// SPDX-License-Identifier: GPL-2.0
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/image.h"

/* Smaller files are read, not mapped, so that they cannot change or keep a file system busy. */
#define MAX_READ_WHOLE (64 << 20)

#define VERSION_HIDDEN 0x8000

typedef ElfW(Ehdr) elf_header_t;

static Elf *only_elf(Elf *elf)
{
	if (elf_kind(elf) == ELF_K_ELF)
		return elf;
	elf_end(elf);
	return NULL;
}

Elf *image__from_memory(void *bytes, size_t size)
{
	elf_version(EV_CURRENT);
	return only_elf(elf_memory(bytes, size));
}

Elf *image__open(const char *path, const struct build_id *id)
{
	struct stat st;
	Elf *elf;
	int fd;

	if (stat(path, &st) || !S_ISREG(st.st_mode))
		return NULL;
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0)
		return NULL;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, st.st_size > MAX_READ_WHOLE ? ELF_C_READ_MMAP_PRIVATE : ELF_C_READ,
			NULL);
	elf = only_elf(elf);
	if (elf && (elf_cntl(elf, ELF_C_FDREAD) || !image__has_id(elf, id)))
		g_clear_pointer(&elf, elf_end);
	close(fd);
	return elf;
}

/* libdw decompresses a file that it opens. */
Elf *image__open_debugdata(Elf *elf)
{
	static const char xz_magic[] = "\3757zXZ";
	GElf_Shdr header;
	Elf_Data *data = elf_rawdata(image__section(elf, ".gnu_debugdata", &header), NULL);
	Elf *inner = NULL;
	int fd;

	if (!data || data->d_size < sizeof(xz_magic) ||
	    memcmp(data->d_buf, xz_magic, sizeof(xz_magic)) != 0)
		return NULL;
	fd = memfd_create("debugdata", MFD_CLOEXEC);
	if (fd < 0)
		return NULL;
	if (write(fd, data->d_buf, data->d_size) == (ssize_t)data->d_size)
		inner = only_elf(dwelf_elf_begin(fd));
	close(fd);
	return inner;
}

const void *image__own_vdso(size_t *size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const elf_header_t *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	/* The section headers come last. */
	*size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
	return header;
}

void image__build_id(Elf *elf, struct build_id *id)
{
	const void *bytes;
	ssize_t len = dwelf_elf_gnu_build_id(elf, &bytes);

	id->len = len > 0 && len <= PERFLEDGER_MAX_BUILD_ID ? len : 0;
	if (id->len)
		memcpy(id->bytes, bytes, len);
}

bool image__has_id(Elf *elf, const struct build_id *id)
{
	struct build_id own;

	image__build_id(elf, &own);
	return id->len && own.len == id->len && !memcmp(own.bytes, id->bytes, id->len);
}

const char *image__section_name(Elf *elf, const GElf_Shdr *header)
{
	size_t names;

	return elf_getshdrstrndx(elf, &names) ? "" : elf_strptr(elf, names, header->sh_name) ?: "";
}

Elf_Scn *image__section(Elf *elf, const char *name, GElf_Shdr *header)
{
	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn; scn = elf_nextscn(elf, scn))
		if (gelf_getshdr(scn, header) && header->sh_type != SHT_NOBITS &&
		    !strcmp(image__section_name(elf, header), name))
			return scn;
	return NULL;
}

bool image__has_code(Elf *elf)
{
	GElf_Shdr header;

	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn; scn = elf_nextscn(elf, scn))
		if (gelf_getshdr(scn, &header) && (header.sh_flags & SHF_EXECINSTR))
			return header.sh_type != SHT_NOBITS;
	return true;
}

#define for_each_load(elf, segment)					\
	for (int i = 0; gelf_getphdr(elf, i, segment); i++)		\
		if ((segment)->p_type == PT_LOAD)

bool image__address(Elf *elf, uint64_t offset, uint64_t *addr)
{
	GElf_Phdr segment;

	for_each_load(elf, &segment) {
		if (offset - segment.p_offset < segment.p_filesz) {
			*addr = offset - segment.p_offset + segment.p_vaddr;
			return true;
		}
	}
	return false;
}

bool image__holds(Elf *elf, uint64_t addr)
{
	GElf_Phdr segment;

	/* Loops over arrays use the address just past the end. */
	for_each_load(elf, &segment) {
		if (addr - segment.p_vaddr <= segment.p_memsz)
			return true;
	}
	return false;
}

const uint8_t *image__bytes(Elf *elf, uint64_t addr, uint64_t size)
{
	size_t file_size;
	const char *file = elf_rawfile(elf, &file_size);
	GElf_Phdr segment;

	for_each_load(elf, &segment) {
		uint64_t skip = addr - segment.p_vaddr, offset = segment.p_offset + skip;

		if (file && skip < segment.p_filesz && size <= segment.p_filesz - skip &&
		    offset < file_size && size <= file_size - offset)
			return (const uint8_t *)file + offset;
	}
	return NULL;
}

static bool is_code(Elf *elf, const GElf_Sym *sym, const char *name, GElf_Shdr *section)
{
	int type = GELF_ST_TYPE(sym->st_info);

	/* Arm marks runs of code and data with $x and $d. */
	if (!name || !*name || (type == STT_NOTYPE && *name == '$'))
		return false;
	if (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE)
		return false;
	return sym->st_shndx < SHN_LORESERVE &&
	       gelf_getshdr(elf_getscn(elf, sym->st_shndx), section) &&
	       (section->sh_flags & SHF_EXECINSTR);
}

/* Whether the dynamic symbol is an old version that is kept only for existing programs. */
static bool is_obsolete(Elf_Data *versions, int index)
{
	GElf_Versym version;

	return gelf_getversym(versions, index, &version) && (version & VERSION_HIDDEN);
}

static void add_table(Elf *elf, Elf_Scn *scn, const GElf_Shdr *table, struct symtab *symtab)
{
	Elf_Data *data = elf_getdata(scn, NULL);
	GElf_Shdr section;
	Elf_Data *versions = elf_getdata(image__section(elf, ".gnu.version", &section), NULL);
	GElf_Ehdr header;
	GElf_Sym sym;

	if (!gelf_getehdr(elf, &header))
		return;
	for (int i = 0; gelf_getsym(data, i, &sym); i++) {
		const char *name = elf_strptr(elf, table->sh_link, sym.st_name);
		int binding = GELF_ST_BIND(sym.st_info);
		g_autofree char *unversioned = NULL;

		/* .dynsym omits functions, so the next symbol cannot supply a missing size. */
		if (!is_code(elf, &sym, name, &section) ||
		    (!sym.st_size && table->sh_type == SHT_DYNSYM))
			continue;
		/* On 32-bit Arm, bit 0 of the address only marks a Thumb function. */
		if (header.e_machine == EM_ARM)
			sym.st_value &= ~1;
		if (strchr(name + 1, '@'))
			name = unversioned = g_strndup(name, strchr(name + 1, '@') - name);

		symtab__add(symtab, &(struct symbol){
			.name = name,
			.start = sym.st_value,
			.end = sym.st_size ? sym.st_value + sym.st_size :
					     section.sh_addr + section.sh_size,
			.binding = binding == STB_WEAK ? SYMBOL_WEAK :
				   binding == STB_LOCAL ? SYMBOL_LOCAL : SYMBOL_GLOBAL,
			.unsized = !sym.st_size,
			.exported = table->sh_type == SHT_DYNSYM && !is_obsolete(versions, i),
		});
	}
}

bool image__add_symbols(Elf *elf, GElf_Word table_type, struct symtab *symtab)
{
	GElf_Shdr header;

	for (Elf_Scn *scn = elf_nextscn(elf, NULL); scn; scn = elf_nextscn(elf, scn)) {
		if (gelf_getshdr(scn, &header) && header.sh_type == table_type) {
			add_table(elf, scn, &header, symtab);
			return true;
		}
	}
	return false;
}
