#include "cli/commands.h"
#include "cli/progress.h"
#include "cluster/forecast.h"

static const char *format_bytes(char text[32], double bytes) {
  static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
  int unit = 0;
  for (bytes /= 1024; bytes >= 999.5 && unit < COUNT_OF(units) - 1; unit++)
    bytes /= 1024;
  snprintf(text, 32, "%.3g %s", bytes, units[unit]);
  return text;
}

static void print_world(const char *label, const WorldSize *size) {
  printf("%-10s ", label);
  if (size->grains || !size->vertices)
    printf("%.0f grains%s", size->grains, size->vertices ? " and " : "");
  if (size->vertices)
    printf("%.0f vertices", size->vertices);
  if (size->voxel > 0)
    printf(", a grid of %.0f x %.0f x %.0f voxels of %g m", size->cells[0], size->cells[1], size->cells[2],
           size->voxel);
  printf(", %.0f steps of %.3g s, set by '%s'\n", size->steps, size->step, size->step_bound);
  for (const ToolSize *tool = size->tools; tool < size->tools + size->tool_count; tool++)
    printf("%-10s '%s' is %.3g x %.3g x %.3g voxels across\n", "", tool->name, tool->voxels[0],
           tool->voxels[1], tool->voxels[2]);
}

static void print_fit(const DeviceForecast *fit, int ranks, const char *device) {
  char text[32];
  printf("on %s, with %d rank%s:\n", fit->device.name, ranks, plural(ranks));
  printf("  shards   %d, of up to %d world%s\n", fit->shards, fit->largest_shard, plural(fit->largest_shard));
  printf("  memory   %s a %s%s\n", format_bytes(text, fit->bytes), device,
         fit->bytes > (double)fit->device.memory ? ", which is more than it has" : "");
  if (!isnan(fit->seconds))
    printf("  time     about %s\n", format_duration(text, fit->seconds));
}

static bool takes_gpu(const Options *options, const Forecast *forecast) {
  return options->run.backend == BACKEND_CUDA || forecast->has_gpu;
}

static void print_plan(const Options *options, const Forecast *forecast, int ranks) {
  char text[32];
  printf("%s: %d world%s, all valid\n", options->operand, forecast->worlds, plural(forecast->worlds));
  if (options->run.reuse)
    printf("reused     %d more, from %s\n", forecast->reused, options->run.reuse);
  if (!forecast->worlds) {
    printf("file size  %s\n", format_bytes(text, forecast->file_bytes));
    return;
  }
  bool alike = forecast->cheapest.world == forecast->costliest.world;
  print_world(alike ? "each" : "dearest", &forecast->costliest);
  if (!alike)
    print_world("cheapest", &forecast->cheapest);
  printf("in all     %.3g grain-steps\n", forecast->grain_steps);
  printf("file size  %s\n", format_bytes(text, forecast->file_bytes));
  if (!takes_gpu(options, forecast))
    print_fit(&forecast->cpu, ranks, "rank");
  if (options->run.backend != BACKEND_CPU)
    print_fit(&forecast->gpu, ranks, "GPU");
}

static json_t *json_world(const WorldSize *size) {
  json_t *json = json_object();
  json_set_number(json, "grains", size->grains);
  json_set_number(json, "vertices", size->vertices);
  json_object_set_new(json, "grid", json_of_vector(size->cells));
  json_set_number(json, "voxel", size->voxel);
  json_set_number(json, "step", size->step);
  json_set_number(json, "steps", size->steps);
  json_object_set_new(json, "step_bound", json_pack("s?", size->step_bound));
  json_t *tools = json_object();
  for (const ToolSize *tool = size->tools; tool < size->tools + size->tool_count; tool++)
    json_object_set_new(tools, tool->name, json_of_vector(tool->voxels));
  json_object_set_new(json, "voxels_across", tools);
  return json;
}

static json_t *json_fit(const DeviceForecast *fit) {
  json_t *json = json_pack("{so si si}", "device", json_of_text(fit->device.name), "shards", fit->shards,
                           "shard_size", fit->largest_shard);
  json_set_number(json, "memory_bytes", rint(fit->bytes));
  json_set_number(json, "seconds", fit->seconds);
  return json;
}

static void json_plan(const Options *options, const Forecast *forecast, int ranks) {
  bool on_gpu = takes_gpu(options, forecast);
  json_t *json = json_pack("{so si si ss si}", "job", json_of_text(options->operand), "worlds",
                           forecast->worlds, "ranks", ranks, "backend", on_gpu ? "cuda" : "cpu", "shards",
                           on_gpu ? forecast->gpu.shards : forecast->cpu.shards);
  json_set_number(json, "reused", forecast->reused);
  json_object_update_new(json, json_world(&forecast->costliest));
  json_object_set_new(json, "cheapest", json_world(&forecast->cheapest));
  json_set_number(json, "grain_steps", rint(forecast->grain_steps));
  json_set_number(json, "file_bytes", forecast->file_bytes);
  json_object_set_new(json, "cuda", json_fit(&forecast->gpu));
  json_object_set_new(json, "cpu", json_fit(&forecast->cpu));
  json_print(json);
}

Status command_plan(const Ranks *ranks, const Options *options, Error *error) {
  Job job;
  Forecast forecast;
  int planned = options->ranks ? options->ranks : ranks->count;
  Status status = load_job(ranks, options, &job, error);
  if (status == OK)
    status = forecast_job(ranks, &job, &options->run, planned, &forecast, error);
  job_release(&job);
  if (status == OK && ranks->rank == 0 && (options->json || !options->quiet))
    (options->json ? json_plan : print_plan)(options, &forecast, planned);
  return status;
}
