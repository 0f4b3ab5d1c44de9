#include "secrets.h"

#include <stdlib.h>

#define MAX_PIECES 262144
#define GRAM 4
/* Each secret has a gram at each of this many offsets, so a search need only look that often. */
#define STRIDE (CBOX_MIN_SECRET - GRAM + 1)

/* A long secret is kept in pieces, which bounds the work at each place in a text. */
typedef struct {
	char bytes[63];
	uint8_t size;
} piece;

static unsigned gram_of(const char *bytes)
{
	uint32_t gram;

	memcpy(&gram, bytes, sizeof(gram));
	return gram * UINT32_C(0x9e3779b1) >> 16;
}

static bool has_gram(const cbox_secrets *secrets, const char *bytes)
{
	const unsigned gram = gram_of(bytes);

	return secrets->grams[gram / 8] >> gram % 8 & 1;
}

static void add_piece(cbox_secrets *secrets, const char *bytes, size_t size)
{
	if (secrets->count == MAX_PIECES ||
	    cbox_buffer_reserve(&secrets->pieces, (secrets->count + 1) * sizeof(piece)) < 0) {
		secrets->is_incomplete = true;
		return;
	}

	piece *added = (piece *)secrets->pieces.bytes + secrets->count++;
	memcpy(added->bytes, bytes, size);
	added->size = (uint8_t)size;
	for (size_t at = 0; at < STRIDE; at++) {
		const unsigned gram = gram_of(bytes + at);

		secrets->grams[gram / 8] |= 1U << gram % 8;
	}
}

void cbox_secrets_add(cbox_secrets *secrets, cbox_str value)
{
	const size_t size = CBOX_MIN(value.size, sizeof(((piece *)NULL)->bytes));

	for (size_t at = 0; value.size >= CBOX_MIN_SECRET && at < value.size; at += size) {
		add_piece(secrets, value.bytes + CBOX_MIN(at, value.size - size), size);
	}
}

static int compare(const piece *one, cbox_str text)
{
	const int order = memcmp(one->bytes, text.bytes, CBOX_MIN(one->size, text.size));

	return order != 0 ? order : (one->size > text.size) - (one->size < text.size);
}

static int compare_pieces(const void *a, const void *b)
{
	const piece *other = b;

	return compare(a, (cbox_str){other->bytes, other->size});
}

void cbox_secrets_sort(cbox_secrets *secrets)
{
	if (secrets->count > 0) {
		qsort(secrets->pieces.bytes, secrets->count, sizeof(piece), compare_pieces);
	}
}

/* How many pieces sort before `text` or equal it. */
static size_t rank(const cbox_secrets *secrets, cbox_str text)
{
	const piece *pieces = secrets->pieces.bytes;
	size_t low = 0;

	for (size_t high = secrets->count; low < high;) {
		const size_t middle = (low + high) / 2;

		if (compare(&pieces[middle], text) <= 0) {
			low = middle + 1;
		} else {
			high = middle;
		}
	}
	return low;
}

static size_t shared_size(const piece *one, cbox_str text)
{
	size_t size = 0;

	while (size < one->size && size < text.size && one->bytes[size] == text.bytes[size]) {
		size++;
	}
	return size;
}

static bool is_cut_at(cbox_str text, size_t at)
{
	const cbox_str rest = {text.bytes + at, text.size - at};

	return cbox_str_starts_with(rest, CBOX_LITERAL("...")) || cbox_str_starts_with(rest, CBOX_LITERAL(CBOX_CUT));
}

/* The size of the longest secret that `text` starts with, or 0. Its neighbours in the order share the most with it. */
static size_t match(const cbox_secrets *secrets, cbox_str text)
{
	const piece *pieces = secrets->pieces.bytes;

	for (cbox_str start = text; start.size >= CBOX_MIN_SECRET;) {
		const size_t next = rank(secrets, start);
		const size_t above = next < secrets->count ? shared_size(&pieces[next], start) : 0;
		const size_t below = next > 0 ? shared_size(&pieces[next - 1], start) : 0;

		if (above > below && above >= CBOX_MIN_SECRET && is_cut_at(text, above)) {
			return above;
		}
		if (below >= CBOX_MIN_SECRET && (below == pieces[next - 1].size || is_cut_at(text, below))) {
			return below;
		}
		start.size = below;
	}
	return 0;
}

bool cbox_secrets_find(const cbox_secrets *secrets, cbox_str text, size_t from, cbox_span *out)
{
	*out = (cbox_span){0};
	if (secrets->is_incomplete) {
		*out = (cbox_span){from, text.size, false};
		return from + CBOX_MIN_SECRET <= text.size;
	}

	for (size_t block = from; block + CBOX_MIN_SECRET <= text.size; block += STRIDE) {
		if (out->end != 0 && block > out->end) {
			break;
		}
		if (!has_gram(secrets, text.bytes + block + STRIDE - 1)) {
			continue;
		}
		for (size_t at = block; at < block + STRIDE && (out->end == 0 || at <= out->end); at++) {
			const size_t size = has_gram(secrets, text.bytes + at)
						    ? match(secrets, (cbox_str){text.bytes + at, text.size - at})
						    : 0;

			if (size > 0) {
				out->start = out->end == 0 ? at : out->start;
				out->end = CBOX_MAX(out->end, at + size);
			}
		}
	}
	return out->end != 0;
}

void cbox_secrets_erase(const cbox_secrets *secrets, char *bytes, size_t size)
{
	for (cbox_span span = {0}; cbox_secrets_find(secrets, (cbox_str){bytes, size}, span.end, &span);) {
		memset(bytes + span.start, '*', span.end - span.start);
	}
}

void cbox_secrets_free(cbox_secrets *secrets)
{
	free(secrets->pieces.bytes);
}
