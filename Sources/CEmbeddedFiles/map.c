#include "embedded_files.h"

static const unsigned char api_js[] = {
#embed "map/api.js"
};
static const unsigned char base_css[] = {
#embed "map/base.css"
};
static const unsigned char clusters_js[] = {
#embed "map/clusters.js"
};
static const unsigned char dom_js[] = {
#embed "map/dom.js"
};
static const unsigned char download_js[] = {
#embed "map/download.js"
};
static const unsigned char draft_js[] = {
#embed "map/draft.js"
};
static const unsigned char editor_js[] = {
#embed "map/editor.js"
};
static const unsigned char facts_js[] = {
#embed "map/facts.js"
};
static const unsigned char filters_js[] = {
#embed "map/filters.js"
};
static const unsigned char geo_js[] = {
#embed "map/geo.js"
};
static const unsigned char graticule_js[] = {
#embed "map/graticule.js"
};
static const unsigned char health_js[] = {
#embed "map/health.js"
};
static const unsigned char icon_svg[] = {
#embed "map/icon.svg"
};
static const unsigned char index_html[] = {
#embed "map/index.html"
};
static const unsigned char labels_js[] = {
#embed "map/labels.js"
};
static const unsigned char layout_css[] = {
#embed "map/layout.css"
};
static const unsigned char list_js[] = {
#embed "map/list.js"
};
static const unsigned char live_js[] = {
#embed "map/live.js"
};
static const unsigned char main_js[] = {
#embed "map/main.js"
};
static const unsigned char map_css[] = {
#embed "map/map.css"
};
static const unsigned char markers_js[] = {
#embed "map/markers.js"
};
static const unsigned char notices_js[] = {
#embed "map/notices.js"
};
static const unsigned char panel_js[] = {
#embed "map/panel.js"
};
static const unsigned char photo_js[] = {
#embed "map/photo.js"
};
static const unsigned char selection_js[] = {
#embed "map/selection.js"
};
static const unsigned char session_js[] = {
#embed "map/session.js"
};
static const unsigned char sightings_js[] = {
#embed "map/sightings.js"
};
static const unsigned char start_js[] = {
#embed "map/start.js"
};
static const unsigned char state_js[] = {
#embed "map/state.js"
};
static const unsigned char tasks_js[] = {
#embed "map/tasks.js"
};
static const unsigned char tiles_js[] = {
#embed "map/tiles.js"
};
static const unsigned char totals_js[] = {
#embed "map/totals.js"
};
static const unsigned char view_js[] = {
#embed "map/view.js"
};
static const unsigned char welcome_js[] = {
#embed "map/welcome.js"
};
static const unsigned char words_js[] = {
#embed "map/words.js"
};

static const embedded_file files[] = {
    EMBEDDED_FILE("api.js", api_js),
    EMBEDDED_FILE("base.css", base_css),
    EMBEDDED_FILE("clusters.js", clusters_js),
    EMBEDDED_FILE("dom.js", dom_js),
    EMBEDDED_FILE("download.js", download_js),
    EMBEDDED_FILE("draft.js", draft_js),
    EMBEDDED_FILE("editor.js", editor_js),
    EMBEDDED_FILE("facts.js", facts_js),
    EMBEDDED_FILE("filters.js", filters_js),
    EMBEDDED_FILE("geo.js", geo_js),
    EMBEDDED_FILE("graticule.js", graticule_js),
    EMBEDDED_FILE("health.js", health_js),
    EMBEDDED_FILE("icon.svg", icon_svg),
    EMBEDDED_FILE("index.html", index_html),
    EMBEDDED_FILE("labels.js", labels_js),
    EMBEDDED_FILE("layout.css", layout_css),
    EMBEDDED_FILE("list.js", list_js),
    EMBEDDED_FILE("live.js", live_js),
    EMBEDDED_FILE("main.js", main_js),
    EMBEDDED_FILE("map.css", map_css),
    EMBEDDED_FILE("markers.js", markers_js),
    EMBEDDED_FILE("notices.js", notices_js),
    EMBEDDED_FILE("panel.js", panel_js),
    EMBEDDED_FILE("photo.js", photo_js),
    EMBEDDED_FILE("selection.js", selection_js),
    EMBEDDED_FILE("session.js", session_js),
    EMBEDDED_FILE("sightings.js", sightings_js),
    EMBEDDED_FILE("start.js", start_js),
    EMBEDDED_FILE("state.js", state_js),
    EMBEDDED_FILE("tasks.js", tasks_js),
    EMBEDDED_FILE("tiles.js", tiles_js),
    EMBEDDED_FILE("totals.js", totals_js),
    EMBEDDED_FILE("view.js", view_js),
    EMBEDDED_FILE("welcome.js", welcome_js),
    EMBEDDED_FILE("words.js", words_js),
};

const embedded_file *embedded_map(size_t *count) {
  *count = sizeof files / sizeof *files;
  return files;
}
