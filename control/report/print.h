/* Text for people: aligned columns, and numbers. */
#pragma once

#include <waybill/address.h>
#include <waybill/memory.h>

/* Rows of cells, printed in aligned columns. */
struct wb_grid {
	WB_LIST(char *) rows;
	const char *align; /* 'l' or 'r' for each column */
};

/* Cells are separated by tabs. */
__attribute__((format(printf, 2, 3))) void wb_grid_row(struct wb_grid *grid, const char *format,
						       ...);
/* Prints the grid, and empties it. */
void wb_grid_print(struct wb_grid *grid);

/* Clears a terminal, and elsewhere leaves a blank line. */
void wb_print_new_screen(void);

struct wb_text wb_count_text(uint64_t count); /* "131,072" */
struct wb_text wb_bytes_text(uint64_t bytes); /* "4.2 MB" */
const char *wb_plural(uint64_t count);
