// CLAHE's table for each of its tiles, which are TILE_WIDTH by TILE_HEIGHT and lie TILES_ACROSS in a row.
// Where they reach beyond the source, it is mirrored. A tile is counted in STRIPS of STRIP_ROWS, so that many
// work-groups share it.
#define LEVELS 256
#define ARGUMENTS SOURCE, __global int *counts, __global uchar *tables, int step, int offset NUMBERS

int mirrored(int index, int size) {
  if (index < size) return index;
  const int period = max(2 * size - 2, 1);
  return min(index % period, period - index % period);
}

__kernel void clahe_count(ARGUMENTS) {
  SHARED int own[LEVELS];
  EACH_ITEM(level, LEVELS) own[level] = 0;
  wait_for_group();
  const int group = get_group_id(0);
  const int tile = group / STRIPS;
  const int left = tile % TILES_ACROSS * TILE_WIDTH;
  const int first_row = group % STRIPS * STRIP_ROWS;
  // A GPU's work-item takes as many pixels as one load gives, and a CPU's a whole row.
  const int run = ONE_ITEM ? TILE_WIDTH : 16;
  const int runs = (TILE_WIDTH + run - 1) / run;
  EACH_ITEM(item, runs * min(STRIP_ROWS, TILE_HEIGHT - first_row)) {
    __global const uchar* const row =
        SOURCE_ROW(mirrored(tile / TILES_ACROSS * TILE_HEIGHT + first_row + item / runs, HEIGHT));
    const int x = left + item % runs * run;
    const int wanted = min(run, left + TILE_WIDTH - x);
    const int within = clamp(WIDTH - x, 0, wanted);
#if ONE_ITEM
    for (int i = 0; i < within; ++i) ++own[row[x + i]];
#else
    uchar levels[16];
    load_16_bytes(row + x, within, levels);
    for (int i = 0; i < 16; ++i) {
      if (i < within) add_in_group(own + levels[i], 1);
    }
#endif
    for (int i = within; i < wanted; ++i) add_in_group(own + row[mirrored(x + i, WIDTH)], 1);
  }
  wait_for_group();
  EACH_ITEM(level, LEVELS) counts[group * LEVELS + level] = own[level];
}

// A count over LIMIT is cut down to it. What is cut off goes to all levels alike, and the remainder to levels
// at even steps from 0 on.
__kernel void clahe_tables(ARGUMENTS) {
  SHARED int kept[LEVELS];
  SHARED int kept_of_sixteen[16];
  const int tile = get_group_id(0);
  EACH_ITEM(level, LEVELS) {
    int count = 0;
    for (int strip = 0; strip < STRIPS; ++strip) count += counts[(tile * STRIPS + strip) * LEVELS + level];
    kept[level] = min(count, LIMIT);
  }
  wait_for_group();
  EACH_ITEM(part, 16) {
    int sum = 0;
    for (int level = 16 * part; level < 16 * part + 16; ++level) {
      sum += kept[level];
      kept[level] = sum;
    }
    kept_of_sixteen[part] = sum;
  }
  wait_for_group();
  EACH_ITEM(level, LEVELS) {
    int cut_off = TILE_WIDTH * TILE_HEIGHT;
    int up_to = kept[level];
    for (int part = 0; part < 16; ++part) {
      cut_off -= kept_of_sixteen[part];
      up_to += part < level / 16 ? kept_of_sixteen[part] : 0;
    }
    const int remainder = cut_off % LEVELS;
    // Every level gets a share of what is cut off, and levels that are evenly spaced one more each.
    const int spacing = LEVELS / max(remainder, 1);
    up_to += cut_off / LEVELS * (level + 1) + min(level / spacing + 1, remainder);
    tables[offset + tile * step + level] =
        convert_uchar_sat_rte(convert_float_rte(up_to) * as_float(SCALE_BITS));
  }
}
