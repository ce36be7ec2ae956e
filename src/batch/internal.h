/* What the files of batch/ share. */
#pragma once

#include "batch/arrays.h"
#include "batch/control.h"
#include "batch/pieces.h"

/* A world at its first sample, with its model and its state in arrays of its own. */
typedef struct {
  bool is_wanted, is_kept;
  World world;
  Scene scene;
  Pool replanned;
} Start;

/* What a batch under a controller has for each world. */
typedef struct {
  Commands *commands;
  RigidModel model; /* on the host, with those commands */
  Pool model_pool;
  bool is_sent; /* whether the back end's model is up to date with that */
  Outcome latest;
  int latest_sample;
  Pool latest_pool;
  bool is_gathered;
  Start start;
} Control;

/* What a world needs to share its settling; see settling.c. */
typedef struct {
  uint64_t bed, motions; /* hashes of what settling depends on, and of the rest; 0 if it cannot be shared */
  World *leader;         /* while it waits for that one */
  int64_t spared_steps;
} Settling;

struct Batch {
  Pool pool;
  Worker worker;
  int count;
  Scene **scenes;
  Pool *replanned;  /* what each scene has needed since its world changed its step */
  World *worlds;    /* the host's copies, whose arrays are in the back end's memory */
  World *on_device; /* in the back end's memory */
  bool is_uploaded; /* whether on_device is up to date with worlds */
  bool *has_frame;
  Settling *settlings;
  int rounds;        /* to queue before the host next polls */
  Control *controls; /* NULL without a controller */
  Pieces pieces;
};

/* batch_load, but that the world's commands stay. It sets `settling`, unless that is NULL. */
Status load_arrays(Batch *batch, int index, Scene *scene, Settling *settling, Error *error);

/* Gives `restored` the models of `world`. */
#define KEEP_MODEL(solver, ...) restored.solver.model = world->solver.model;

/* Makes `target` a copy of `source` in those sections, once the batch's pieces have been moved. It keeps each
 * of its arrays that has the right size. Scratch is zeroed. */
void copy_world(Batch *batch, World *target, const World *source, int sections);

/* Of a world at its start, whose arrays are in host memory. */
Settling settling_of(World world);

/* Gives the waiting worlds their leader's state, once it has stopped. */
Status pass_on_settling(Batch *batch, Error *error);

/* Halves or doubles a world's step, as it asks. */
Status change_step(Batch *batch, int index, Error *error);

/* Sets each fill's surface height from the first frame of a world that has settled. */
Status measure_beds(const Batch *batch, int index, Error *error);

/* These are for a batch under a controller. */

/* The world's fields, as they would be with so many samples, and with or without frames. They point into
 * `copy`. Those whose sizes differ between two such lists are the ones that hold samples or frames. */
void list_fields_with(const World *world, int samples, bool frames, World *copy, WorldFields *fields);

/* Leaves all of a new world's signals to its job. */
void start_control(Batch *batch, int index, const Scene *scene);

/* Builds the world's Control.model again, for that scene. */
RigidModel rebuild_model(Control *control, const Scene *scene);

/* Queues the copy of every model that is not sent. */
Status send_commands(Batch *batch, Error *error);

/* Copies each world that is to keep its start. */
Status keep_starts(Batch *batch, Error *error);

void end_control(Batch *batch, int index);
