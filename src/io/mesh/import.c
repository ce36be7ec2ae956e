/* Reads a mesh file with Assimp, which gets its bytes, and those of any file it refers to, from the job's
 * inputs. */
#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/commonMetaData.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <ctype.h>
#include <stdlib.h>

#include "io/mesh/formats.h"
#include "io/mesh/polygon.h"
#include "io/mesh/words.h"

#define FARTHEST 1e15

enum { MOST_SIZES_AWAY = 10000 }; /* where a float is rounded by up to 0.06% of the size */
enum { MAX_UNCOUNTED_BYTES = 32 << 20 };

typedef struct {
  Inputs *inputs;
  Input mesh;
  Pool *pool;
} Source;

typedef struct {
  struct aiFile file;
  const char *bytes;
  size_t size, at;
} OpenFile;

static size_t read_file(struct aiFile *file, char *target, size_t size, size_t count) {
  OpenFile *open = (OpenFile *)file;
  count = size ? LESSER(count, (open->size - open->at) / size) : 0;
  memcpy(target, open->bytes + open->at, count * size);
  open->at += count * size;
  return count;
}

static size_t tell_file(struct aiFile *file) { return ((OpenFile *)file)->at; }
static size_t size_of_file(struct aiFile *file) { return ((OpenFile *)file)->size; }

static enum aiReturn seek_file(struct aiFile *file, size_t offset, enum aiOrigin origin) {
  OpenFile *open = (OpenFile *)file;
  size_t at = offset + (origin == aiOrigin_CUR ? open->at : origin == aiOrigin_END ? open->size : 0);
  open->at = LESSER(at, open->size);
  return at == open->at ? aiReturn_SUCCESS : aiReturn_FAILURE;
}

/* A glTF file names others by URI, with %20 for a blank. Assimp puts the mesh's folder first, which is no
 * URI. */
static const char *unescaped(const Source *source, const char *name) {
  char *plain = pool_print(source->pool, "%s", name);
  const char *slash = strrchr(source->mesh.name, '/');
  size_t folder = slash ? (size_t)(slash - source->mesh.name) : 0;
  char *at = plain + (strncmp(name, source->mesh.name, folder) == 0 ? folder : 0);
  for (; (at = strchr(at, '%')); at++)
    if (isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
      char byte = (char)strtol((char[]){at[1], at[2], 0}, NULL, 16);
      memmove(at, at + 2, strlen(at + 2) + 1);
      *at = byte ? byte : '%';
    }
  return plain;
}

static struct aiFile *open_file(struct aiFileIO *files, const char *name, const char *mode) {
  (void)mode;
  const Source *source = (const Source *)files->UserData;
  const Input *input = &source->mesh;
  Error unused;
  if (has_suffix(name, ".mtl") ||
      (strcmp(name, input->name) != 0 && inputs_read(source->inputs, name, &input, &unused) != OK &&
       inputs_read(source->inputs, unescaped(source, name), &input, &unused) != OK))
    return NULL;
  OpenFile *open = malloc(sizeof *open);
  if (open)
    *open = (OpenFile){{read_file, NULL, tell_file, size_of_file, seek_file}, input->bytes, input->size};
  return (struct aiFile *)open;
}

static void close_file(struct aiFileIO *files, struct aiFile *file) {
  (void)files;
  free(file);
}

static void append_mesh(const struct aiMesh *mesh, int32_t *corners, Surface *surface) {
  const int first = surface->vertex_count;
  for (const struct aiVector3D *v = mesh->mVertices; v < mesh->mVertices + mesh->mNumVertices; v++)
    surface->vertices[surface->vertex_count++] = (MeshVertex){{v->x, v->y, v->z}};
  for (const struct aiFace *face = mesh->mFaces; face < mesh->mFaces + mesh->mNumFaces; face++) {
    for (unsigned c = 0; c < face->mNumIndices; c++)
      corners[c] = first + (int32_t)face->mIndices[c];
    add_polygon(surface, corners, (int)face->mNumIndices);
  }
}

static Status copy_scene(const struct aiScene *scene, Pool *pool, Surface *surface, Error *error) {
  double triangles = 0;
  size_t vertices = 0;
  unsigned most_corners = 0;
  for (unsigned m = 0; m < scene->mNumMeshes; m++) {
    const struct aiMesh *mesh = scene->mMeshes[m];
    vertices += mesh->mNumVertices;
    for (const struct aiFace *face = mesh->mFaces; face < mesh->mFaces + mesh->mNumFaces; face++) {
      triangles += polygon_triangles(face->mNumIndices);
      most_corners = GREATER(most_corners, face->mNumIndices);
    }
  }
  *surface = (Surface){0};
  POOL_TRY(surface->vertices, pool, vertices, error);
  POOL_TRY(surface->triangles, pool, triangles, error);
  int32_t *corners = POOL_NEW(pool, int32_t, most_corners);
  for (unsigned m = 0; m < scene->mNumMeshes; m++)
    append_mesh(scene->mMeshes[m], corners, surface);
  return OK;
}

/* With each mesh as often as the nodes place it. Assimp copies a line or a point as it does a triangle. */
static double placed_triangles(const struct aiNode *node, const double *of_mesh) {
  double triangles = 0;
  for (unsigned m = 0; m < node->mNumMeshes; m++)
    triangles += of_mesh[node->mMeshes[m]];
  for (unsigned c = 0; c < node->mNumChildren; c++)
    triangles += placed_triangles(node->mChildren[c], of_mesh);
  return triangles;
}

static Status check_scene(const Input *input, const struct aiScene *scene, Pool *pool, Error *error) {
  double *of_mesh = POOL_NEW(pool, double, scene->mNumMeshes);
  for (unsigned m = 0; m < scene->mNumMeshes; m++)
    for (unsigned f = 0; f < scene->mMeshes[m]->mNumFaces; f++) {
      unsigned corners = scene->mMeshes[m]->mFaces[f].mNumIndices;
      if (corners == 0)
        return FAIL(error, BAD_INPUT, "%.400s: it is broken: a face has no corners", input->path);
      of_mesh[m] += fmax(polygon_triangles(corners), 1);
    }
  return check_triangles(input, placed_triangles(scene->mRootNode, of_mesh), error);
}

/* These importers add a root node that turns the file's up axis to y, or scales it by the file's unit. All
 * the file's own nodes are below it. */
static bool root_converts_units_and_axes(const struct aiScene *scene) {
  static const char *const importers[] = {"Collada",
                                          "Autodesk FBX",
                                          "Discreet 3DS",
                                          "ASE",
                                          "Drawing Interchange",
                                          "Industry Foundation",
                                          "Quake",
                                          "Doom 3",
                                          "Return To Castle",
                                          "Inter-Quake"};
  const struct aiMetadata *facts = scene->mMetaData;
  for (unsigned f = 0; facts && f < facts->mNumProperties; f++)
    if (strcmp(facts->mKeys[f].data, AI_METADATA_SOURCE_FORMAT) == 0 &&
        facts->mValues[f].mType == AI_AISTRING)
      for (size_t i = 0; i < sizeof importers / sizeof *importers; i++)
        if (strncmp(((const struct aiString *)facts->mValues[f].mData)->data, importers[i],
                    strlen(importers[i])) == 0)
          return true;
  return false;
}

/* Assimp takes a node's placement for none if each number is within 0.01 of the identity's, which loses a
 * shift of up to a centimetre. Rounding, as when a node undoes its parent's turn, may still go. */
static bool loses_a_placement(const struct aiNode *node, struct aiMatrix4x4 placement) {
  struct aiMatrix4x4 identity;
  aiIdentityMatrix4(&identity);
  aiMultiplyMatrix4(&placement, &node->mTransformation);
  bool loses = node->mNumMeshes && aiMatrix4IsIdentity(&placement) &&
               !aiMatrix4AreEqualEpsilon(&placement, &identity, 5e-7f);
  for (unsigned c = 0; c < node->mNumChildren && !loses; c++)
    loses = loses_a_placement(node->mChildren[c], placement);
  return loses;
}

static void keep_own_coordinates(const struct aiScene *scene) {
  struct aiMatrix4x4 identity;
  aiIdentityMatrix4(&identity);
  if (root_converts_units_and_axes(scene))
    scene->mRootNode->mTransformation = identity;
  if (loses_a_placement(scene->mRootNode, identity))
    scene->mRootNode->mTransformation.d4 =
        2; /* no node is then near the identity, and the last row moves no vertex */
}

static Status refuse_for_assimp(const Input *input, Error *error) {
  if (has_suffix(input->name, ".step") || has_suffix(input->name, ".stp") ||
      has_suffix(input->name, ".iges") || has_suffix(input->name, ".igs"))
    return FAIL(error, BAD_INPUT, "%.400s: STEP and IGES are not supported; export it as STL or 3MF",
                input->path);
  return FAIL(error, BAD_INPUT, "%.400s: it is broken, or holds no triangle of a mesh (%.300s)", input->path,
              aiGetErrorString());
}

static Status read_with_assimp(Source *source, Surface *surface, Error *error) {
  const Input *input = &source->mesh;
  struct aiFileIO files = {open_file, close_file, (char *)source};
  struct aiPropertyStore *settings = aiCreatePropertyStore();
  aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_COLLADA_IGNORE_UP_DIRECTION, 1);
  aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
  const struct aiScene *scene =
      aiImportFileExWithProperties(input->name, aiProcess_ValidateDataStructure, &files, settings);
  aiReleasePropertyStore(settings);
  if (!scene)
    return refuse_for_assimp(input, error);
  Status status = check_scene(input, scene, source->pool, error);
  if (status == OK) {
    keep_own_coordinates(scene);
    scene = aiApplyPostProcessing(scene, aiProcess_PreTransformVertices);
    status = scene ? copy_scene(scene, source->pool, surface, error) : refuse_for_assimp(input, error);
  }
  aiReleaseImport(scene);
  return status;
}

static Status prepare(Input *input, Pool *pool, Error *error) {
  static const struct {
    const char *suffix;
    Preparer *preparer;
  } formats[] = {{".obj", prepare_obj},     {".stl", prepare_stl},   {".ply", prepare_ply},
                 {".off", prepare_off},     {".gltf", prepare_gltf}, {".glb", prepare_gltf},
                 {".dae", prepare_collada}, {".fbx", prepare_fbx},   {".3ds", prepare_3ds},
                 {".x3d", prepare_x3d}};
  if (!has_suffix(input->name, ".stl"))
    TRY(decode_mesh_text(input, pool, error));
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
    if (has_suffix(input->name, formats[i].suffix))
      return formats[i].preparer(input, pool, error);
  if (strncasecmp(input->bytes, "ply", 3) == 0)
    return prepare_ply(input, pool, error);
  if (strncmp(input->bytes, "PK\3\4", 4) == 0)
    return prepare_zipped(input, pool, error);
  if (input->size > MAX_UNCOUNTED_BYTES && !has_suffix(input->name, ".dxf") &&
      !has_suffix(input->name, ".amf"))
    return FAIL(error, BAD_INPUT,
                "%.400s: it is over the limit of %d MiB for its format; export it as STL, PLY or OBJ",
                input->path, MAX_UNCOUNTED_BYTES >> 20);
  return OK;
}

static Status check_surface(const Input *input, const Surface *surface, Error *error) {
  for (int v = 0; v < surface->vertex_count; v++) {
    Vec3 p = widen(surface->vertices[v].position);
    if (!(length(p) < FARTHEST))
      return FAIL(error, BAD_INPUT, "%.400s: the vertex (%g, %g, %g) is not finite, or beyond %g",
                  input->path, p.x, p.y, p.z, FARTHEST);
  }
  if (surface->triangle_count == 0)
    return FAIL(error, BAD_INPUT, "%.400s: it holds no triangle", input->path);
  const Bounds bounds = surface_bounds(surface);
  const double size = length(subtract(bounds.upper, bounds.lower));
  if (size > 0 && length(bounds.lower) > MOST_SIZES_AWAY * size)
    return FAIL(error, BAD_INPUT,
                "%.400s: it is %.3g across and %.3g from its origin, so single precision would deform it; "
                "export it with a nearer origin",
                input->path, size, length(bounds.lower));
  return OK;
}

Status import_surface(Inputs *inputs, const Input *input, Pool *pool, Surface *surface, Error *error) {
  if (input->size == 0)
    return FAIL(error, BAD_INPUT, "%.400s: it is empty", input->path);
  Source source = {inputs, *input, pool};
  TRY(prepare(&source.mesh, pool, error));
  if (has_suffix(input->name, ".dxf"))
    TRY(read_dxf(&source.mesh, pool, surface, error));
  else if (has_suffix(input->name, ".amf"))
    TRY(read_amf(&source.mesh, pool, surface, error));
  else
    TRY(read_with_assimp(&source, surface, error));
  return check_surface(input, surface, error);
}
