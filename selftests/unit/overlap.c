// SPDX-License-Identifier: MIT
/* A copy whose sides share memory gives what a copy through other memory would. */
#include "model.h"

/* Two layouts over the same bytes. */
struct tangle {
	struct array side[2];
	struct memdma_memref bytes;
	struct memdma_memref view[2];
	size_t shift[2];
};

static char *element(const struct tangle *tangle, char *bytes, int side,
		     int64_t nth)
{
	const struct array *array = &tangle->side[side];

	return bytes + tangle->shift[side] +
	       array->positions[nth] * array->elem_size;
}

static void entangle(struct tangle *tangle, int64_t furthest)
{
	size_t size = tangle->side[0].elem_size;
	int64_t most = MAX(tangle->side[0].storage, tangle->side[1].storage);

	tangle->bytes = random_bytes((most + furthest + 1) * size);
	for (int side = 0; side < 2; side++) {
		/* Elements may overlap in part, too. */
		tangle->shift[side] = pick(0, furthest) * size +
				      (pick(0, 3) ? 0 : pick(0, size - 1));
		tangle->view[side] = tangle->side[side].memref;
		tangle->view[side].buffer = tangle->bytes.buffer;
		tangle->view[side].data = (char *)tangle->bytes.data +
					  tangle->shift[side];
	}
}

static void copy_somehow(const struct memdma_memref *src,
			 const struct memdma_memref *dst)
{
	int way = pick(0, 3);

	if (way < 2)
		copy_and_wait(src, dst);
	else
		ok(memdma_move(way == 2 ? dma : NULL, src, dst));
}

static void check_tangle(struct tangle *tangle)
{
	size_t size = tangle->bytes.sizes[0];
	char *before = memcpy(malloc(size), tangle->bytes.data, size);
	char *expected = memcpy(malloc(size), before, size);

	for (int64_t nth = count_of(&tangle->side[0].shape); nth--;)
		memcpy(element(tangle, expected, 1, nth),
		       element(tangle, before, 0, nth),
		       tangle->side[0].elem_size);
	copy_somehow(&tangle->view[0], &tangle->view[1]);
	assert_memory_equal(tangle->bytes.data, expected, size);
	ok(memdma_release(dma, &tangle->bytes));
	free(expected);
	free(before);
}

static void check_layouts(const struct shape *shape, size_t elem_size,
			  enum layout layout)
{
	struct tangle tangle;

	for (int side = 0; side < 2; side++)
		array_create(&tangle.side[side], shape, elem_size, layout);
	entangle(&tangle, pick(0, 1) ? 3 : tangle.side[0].storage);
	check_tangle(&tangle);
	for (int side = 0; side < 2; side++)
		array_check(&tangle.side[side]);
}

static void random_layouts_in_the_same_bytes(void **state)
{
	/* A channel takes an overlapping copy of only so many pieces. */
	bool small = query().engine == MEMDMA_ENGINE_KERNEL;

	for (int round = rounds(2000); round--;) {
		struct shape shape = random_shape(5, small ? 200 : 2000);

		check_layouts(&shape, random_elem_size(), ANY_LAYOUT);
	}
}

/* The CPU does these in place, in the direction that loses nothing. */
static void one_layout_is_shifted_either_way(void **state)
{
	for (int round = rounds(1000); round--;) {
		struct shape shape = random_shape(3, 2000);
		struct tangle tangle;

		array_create(&tangle.side[0], &shape, random_elem_size(),
			     pick(0, 3) ? STRIDED : DENSE);
		tangle.side[1] = tangle.side[0];
		entangle(&tangle, pick(0, 1) ? 3 : tangle.side[0].storage);
		check_tangle(&tangle);
		array_check(&tangle.side[0]);
	}
}

static void threads_read_all_before_any_writes(void **state)
{
	reopen(&(struct memdma_options){ MEMDMA_ENGINE_CPU, .threads = 4 });
	for (int round = 0; round < 6; round++) {
		struct shape shape = { 2, { pick(200, 300), pick(200, 300) } };

		check_layouts(&shape, 24, round % 3 + STRIDED);
	}
}

static void broadcast_column(const char *type)
{
	struct memdma_memref matrix = allocated(type), source = matrix;
	int64_t rows = matrix.sizes[0], width = matrix.sizes[1];
	const int16_t *values = matrix.data;
	int16_t column[90];

	for (int y = 0; y < rows; y++)
		column[y] = values[(rows - 1 - y) * width + 7];
	source.offset = (rows - 1) * width + 7;
	source.strides[0] = -width;
	source.strides[1] = 0;
	copy_and_wait(&source, &matrix);
	for (int i = 0; i < rows * width; i++)
		assert_int_equal(values[i], column[i / width]);
}

static void a_column_is_broadcast_over_its_own_matrix(void **state)
{
	broadcast_column("memref<90x100xi16>");
	/* On a channel, the second stage of this one is itself a fill. */
	broadcast_column("memref<2x4096xi16>");
}

static uint64_t bytes_moved(const struct memdma_memref *src,
			    const struct memdma_memref *dst)
{
	const struct memdma_op op = { MEMDMA_OP_COPY, 0, { src }, { dst } };
	struct memdma_explanation explanation;

	ok(memdma_explain(dma, &op, &explanation));
	return explanation.bytes;
}

/* Sides that interleave but share no byte must not pay for a second pass. */
static void only_a_shared_byte_costs_a_second_pass(void **state)
{
	struct memdma_memref all = random_bytes(4096);
	int shared = 0, total = rounds(3000);

	for (int round = total; round--;) {
		int64_t rows = pick(1, 8), columns = pick(2, 8);
		struct memdma_memref sides[2] = { all, all };
		char users[4096] = { 0 };
		bool meet = false;

		for (int side = 0; side < 2; side++) {
			struct memdma_memref *view = &sides[side];

			view->rank = 2;
			view->sizes[0] = rows;
			view->sizes[1] = columns;
			view->strides[1] = pick(2, 9);
			view->strides[0] = view->strides[1] * columns +
					   pick(1, 40);
			view->offset = pick(0, 60);
			for (int64_t n = 0; n < rows * columns; n++)
				meet |= users[view->offset +
					      n / columns * view->strides[0] +
					      n % columns * view->strides[1]]++;
		}
		assert_int_equal(bytes_moved(&sides[0], &sides[1]),
				 (1 + meet) * rows * columns);
		shared += meet;
	}
	assert_in_range(shared, total / 5, total - total / 5);
}

static void a_tiled_destination_must_not_overlap_itself(void **state)
{
	struct memdma_memref src = allocated("memref<8x8xi8>"), dst;

	dst = allocated("memref<8x8xi8, (y, x) -> (y floordiv 4, x, y mod 2)>");
	refused(memdma_copy(dma, &src, &dst, TAG(0)), EINVAL, "overlap itself");
	refused(memdma_move(NULL, &src, &dst), EINVAL, "overlap itself");
	copy_and_wait(&dst, &src);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(random_layouts_in_the_same_bytes),
		TEST(one_layout_is_shifted_either_way),
		TEST(threads_read_all_before_any_writes),
		TEST(a_column_is_broadcast_over_its_own_matrix),
		TEST(only_a_shared_byte_costs_a_second_pass),
		TEST(a_tiled_destination_must_not_overlap_itself),
	};

	return RUN(tests);
}
