/* The farm as /v1/farm and /metrics show it. */
#include "daemon/farm/hub.h"
#include "daemon/system/prometheus.h"

json_t *farm_describe(const struct farm *farm)
{
    json_t *nodes = json_array();
    const struct member *member;
    TAILQ_FOREACH (member, &farm->roster.members, link)
        json_array_append_new(nodes, member_describe(member));
    const char *absence = broker_absence(farm->broker);
    struct piece_counts pieces = splits_count(farm);
    /* clang-format off */
    return json_pack("{ss sb ss? so s{si si}}",
                     "name", farm->config.name,
                     "connected", !absence,
                     "reason", absence,
                     "nodes", nodes,
                     "pieces", "offered", pieces.offered, "taken", pieces.taken);
    /* clang-format on */
}

static void write_nodes(const struct farm *farm, FILE *out)
{
    const struct member *member;
    metric_begin(out, "farm_node_slots", "gauge", "The slots of each node that is heard of.");
    TAILQ_FOREACH (member, &farm->roster.members, link)
        metric_value(out, "farm_node_slots", "node", member->name, member->slots);
    metric_begin(out, "farm_node_busy", "gauge", "Pieces and jobs of its own that each draws.");
    TAILQ_FOREACH (member, &farm->roster.members, link)
        metric_value(out, "farm_node_busy", "node", member->name, member->busy);
}

static void write_pieces(const struct farm *farm, FILE *out)
{
    static const char *const FATES[FATE_COUNT] = {"delivered", "lost", "failed"};
    struct piece_counts pieces = splits_count(farm);
    metric_begin(out, "farm_pieces", "gauge", "Pieces of this front's jobs that it waits for.");
    metric_value(out, "farm_pieces", "state", "offered", pieces.offered);
    metric_value(out, "farm_pieces", "state", "taken", pieces.taken);
    metric_begin(out, "farm_pieces_ended_total", "counter",
                 "Pieces that nodes took from this front, by what became of them.");
    for (enum piece_fate fate = 0; fate < FATE_COUNT; fate++)
        metric_value(out, "farm_pieces_ended_total", "outcome", FATES[fate],
                     (double)farm->fates[fate]);
    metric_counter(out, "farm_pieces_drawn_total", (double)farm->pieces_drawn,
                   "Pieces that this node has delivered to any front.");
}

void farm_write_metrics(const struct farm *farm, FILE *out)
{
    metric_begin(out, "farm_info", "gauge", "Always 1; the label is this daemon's name.");
    metric_value(out, "farm_info", "node", farm->config.name, 1);
    metric_gauge(out, "farm_connected", !broker_absence(farm->broker),
                 "1 while the broker's work queue can be used.");
    write_nodes(farm, out);
    write_pieces(farm, out);
}
