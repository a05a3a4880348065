// The median of each square of SIDE pixels, with replicated borders. It is found bit by bit, from the
// highest: a bit is set if over half of the square reaches the level with it.
//
// A work-group takes one channel of a tile of TILE_WIDTH by 2 HALF_HEIGHT. Each word holds a pixel of the
// tile's upper half and one of its lower half, so one sum counts for both.
#define ROOM_WIDTH (TILE_WIDTH + SIDE - 1)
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
  __local uint room[ROOM_HEIGHT * ROOM_WIDTH];
  const int tiles_across = (WIDTH + TILE_WIDTH - 1) / TILE_WIDTH;
  const int channel = (int)get_group_id(0) % CHANNELS;
  const int tile = (int)get_group_id(0) / CHANNELS;
  const int left = tile % tiles_across * TILE_WIDTH;
  const int top = tile / tiles_across * 2 * HALF_HEIGHT;
  EACH_ITEM(item, ROOM_HEIGHT * ROOM_WIDTH) {
    const int element = clamp(left + item % ROOM_WIDTH - SIDE / 2, 0, WIDTH - 1) * CHANNELS + channel;
    const int y = top + item / ROOM_WIDTH - SIDE / 2;
    room[item] = SOURCE_ROW(clamp(y, 0, HEIGHT - 1))[element] |
                 SOURCE_ROW(clamp(y + HALF_HEIGHT, 0, HEIGHT - 1))[element] << 16;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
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
