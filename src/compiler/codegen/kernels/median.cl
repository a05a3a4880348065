// The median of each square of SIDE pixels, with replicated borders. It is found bit by bit, from the
// highest: a bit is set if over half of the square reaches the level with it.
// A work-group takes one channel of a tile of TILE_WIDTH by 2 HALF_HEIGHT.
#define ROOM_WIDTH (TILE_WIDTH + SIDE - 1)
#define TILES_ACROSS ((WIDTH + TILE_WIDTH - 1) / TILE_WIDTH)
#define OWN_CHANNEL ((int)get_group_id(0) % CHANNELS)
#define TILE_LEFT ((int)get_group_id(0) / CHANNELS % TILES_ACROSS * TILE_WIDTH)
#define TILE_TOP ((int)get_group_id(0) / CHANNELS / TILES_ACROSS * 2 * HALF_HEIGHT)

#if ONE_ITEM
// Sixteen neighbours at a time. Levels are signed, since more CPUs can compare those.
typedef struct __attribute__((packed)) {
  char16 lanes;
} Levels;

uchar16 medians_at(const char* corner) {
  char16 levels = CHAR_MIN;
  for (int bit = 7; bit >= 0; --bit) {
    const char16 level = as_char16(as_uchar16(levels) + (uchar)(1 << bit));
    uchar16 reaching = SIDE * SIDE;  // A comparison that holds gives -1.
    for (int y = 0; y < SIDE; ++y) {
      for (int x = 0; x < SIDE; ++x)
        reaching += as_uchar16(((const Levels*)(corner + y * ROOM_WIDTH + x))->lanes < level);
    }
    levels = reaching > (uchar)(SIDE * SIDE / 2) ? level : levels;
  }
  return as_uchar16(levels) ^ (uchar)128;
}

__kernel void median_by_bits(SOURCE, __global uchar* result, int step, int offset NUMBERS) {
  char room[(2 * HALF_HEIGHT + SIDE - 1) * ROOM_WIDTH];
  const int left = TILE_LEFT;
  const int top = TILE_TOP;
  const int channel = OWN_CHANNEL;
  for (int y = 0; y < 2 * HALF_HEIGHT + SIDE - 1; ++y) {
    __global const uchar* const row = SOURCE_ROW(clamp(top + y - SIDE / 2, 0, HEIGHT - 1)) + channel;
    for (int x = 0; x < ROOM_WIDTH; ++x)
      room[y * ROOM_WIDTH + x] = row[clamp(left + x - SIDE / 2, 0, WIDTH - 1) * CHANNELS] - 128;
  }
  for (int y = 0; y < min(2 * HALF_HEIGHT, HEIGHT - top); ++y) {
    for (int x = 0; x < min(TILE_WIDTH, WIDTH - left); x += 16) {
      union {
        uchar16 all;
        uchar each[16];
      } medians;
      medians.all = medians_at(room + y * ROOM_WIDTH + x);
      for (int i = 0; i < min(16, WIDTH - left - x); ++i)
        result[offset + (top + y) * step + (left + x + i) * CHANNELS + channel] = medians.each[i];
    }
  }
}
#else
// Each word holds a pixel of the tile's upper half and one of its lower half, so one sum counts for both.
#define ROOM_HEIGHT (HALF_HEIGHT + SIDE - 1)
#define IN_BOTH(number) ((uint)(number)*0x10001u)

uint medians_at(__local const uint* corner) {
  uint levels = 0;
  for (int bit = 7; bit >= 0; --bit) {
    // A pixel that reaches the level carries into bit 8 when this is added.
    const uint shortfall = IN_BOTH(256) - (levels | IN_BOTH(1 << bit));
    uint carries = 0;
    for (int y = 0; y < SIDE; ++y) {
      for (int x = 0; x < SIDE; ++x) carries += (corner[y * ROOM_WIDTH + x] + shortfall) & IN_BOTH(256);
    }
    // Likewise, a count of over half carries into bit 7.
    const uint majorities = ((carries >> 8) + IN_BOTH(127 - SIDE * SIDE / 2)) & IN_BOTH(128);
    levels |= majorities >> (7 - bit);
  }
  return levels;
}

__kernel void median_by_bits(SOURCE, __global uchar* result, int step, int offset NUMBERS) {
  SHARED uint room[ROOM_HEIGHT * ROOM_WIDTH];
  const int left = TILE_LEFT;
  const int top = TILE_TOP;
  const int channel = OWN_CHANNEL;
  EACH_ITEM(item, ROOM_HEIGHT * ROOM_WIDTH) {
    const int element = clamp(left + item % ROOM_WIDTH - SIDE / 2, 0, WIDTH - 1) * CHANNELS + channel;
    const int y = top + item / ROOM_WIDTH - SIDE / 2;
    room[item] = SOURCE_ROW(clamp(y, 0, HEIGHT - 1))[element] |
                 SOURCE_ROW(clamp(y + HALF_HEIGHT, 0, HEIGHT - 1))[element] << 16;
  }
  wait_for_group();
  EACH_ITEM(item, HALF_HEIGHT * TILE_WIDTH) {
    const int x = left + item % TILE_WIDTH;
    const int y = top + item / TILE_WIDTH;
    const uint medians = medians_at(room + item / TILE_WIDTH * ROOM_WIDTH + item % TILE_WIDTH);
    const int element = offset + x * CHANNELS + channel;
    if (x < WIDTH && y < HEIGHT) result[element + y * step] = (uchar)medians;
    if (x < WIDTH && y + HALF_HEIGHT < HEIGHT)
      result[element + (y + HALF_HEIGHT) * step] = (uchar)(medians >> 16);
  }
}
#endif
