#include "result/json.hpp"

#include "result/fields.hpp"

namespace tapibench::result {

using codec::Json;

std::string to_json(const Result& result) { return codec::pretty(codec::encode(result)); }

std::string specs_to_json(const std::vector<Case>& cases) {
  Json list = Json::array();
  for (const Case& entry : cases) {
    list.push_back({{"id", entry.id},
                    {"pipeline", entry.pipeline},
                    {"params", codec::encode(entry.params)},
                    {"spec", codec::encode(entry.spec)}});
  }
  return codec::pretty(Json{{"cases", list}});
}

std::string to_json(const device::Survey& survey, const std::vector<device::Abilities>& abilities,
                    const device::OpenCv& opencv) {
  Json json = codec::encode(survey);
  for (size_t i = 0; i < abilities.size(); ++i) json["devices"][i].update(codec::encode(abilities[i]));
  json["opencv"] = codec::encode(opencv);
  return codec::pretty(json);
}

RawJson to_raw_json(const std::vector<NearbyCall>& calls) { return {codec::compact(codec::encode(calls))}; }

}  // namespace tapibench::result
