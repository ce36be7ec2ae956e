#include "io/urdf/outline.h"

#include <expat.h>

#include "base/spelling.h"
#include "io/mesh/words.h"

enum { MAX_URDF_BYTES = 16 << 20, MAX_DEPTH = 64 };

#define EXPAND "expand it first, with 'xacro robot.urdf.xacro > robot.urdf'"

/* The names that an element may hold. urdfdom passes over any other, which lets other programs add their own,
 * but also hides a slip in an optional one. */
typedef struct {
  const char *tag, *children[8], *attributes[5];
} Form;

static const Form forms[] = {
    {"robot", {"link", "joint"}},
    {"link", {"inertial", "collision"}},
    {"joint", {"origin", "parent", "child", "axis", "limit", "dynamics", "mimic"}},
    {"inertial", {"origin", "mass", "inertia"}},
    {"collision", {"origin", "geometry"}},
    {"geometry", {"box", "sphere", "cylinder", "mesh"}},
    {"origin", .attributes = {"xyz", "rpy"}},
    {"mesh", .attributes = {"filename", "scale"}},
    {"limit", .attributes = {"lower", "upper", "effort", "velocity"}},
    {"dynamics", .attributes = {"damping", "friction"}},
    {"mimic", .attributes = {"joint", "multiplier", "offset"}},
};

typedef struct {
  XML_Parser parser;
  const Input *input;
  Pool *pool;
  Outline *outline;
  Element *open;     /* the link or the joint that is being read, or NULL */
  int depth, shapes; /* the robot's depth is 1 */
  int skipped_depth; /* of the element that is being blanked, or 0 */
  size_t skipped_start;
  const Form *forms[MAX_DEPTH + 1]; /* of the open elements, by depth; NULL where names go unchecked */
  Error *error;
  Status status;
} Scanner;

static Origin origin_of(const Scanner *scanner) {
  return (Origin){scanner->input->path, (int)XML_GetCurrentLineNumber(scanner->parser),
                  1 + (int)XML_GetCurrentColumnNumber(scanner->parser)};
}

#define STOP(scanner, ...)                                                         \
  ((scanner)->status = FAIL_AT((scanner)->error, origin_of(scanner), __VA_ARGS__), \
   (void)XML_StopParser((scanner)->parser, XML_FALSE))

static const char *attribute_of(const Scanner *scanner, const char **attributes, const char *name) {
  for (; *attributes; attributes += 2)
    if (strcmp(attributes[0], name) == 0)
      return pool_print(scanner->pool, "%s", attributes[1]);
  return NULL;
}

static void open_element(Scanner *scanner, const char *tag, const char **attributes, Element **items,
                         int *count) {
  const char *name = attribute_of(scanner, attributes, "name");
  if (!name || !*name) {
    STOP(scanner, "<%s>: it has no 'name'; give it one", tag);
  } else if (*count == MAX_URDF_LINKS) {
    STOP(scanner, "<%s>: the robot is over the limit of %d links", tag, MAX_URDF_LINKS);
  } else {
    *items = pool_extend(scanner->pool, *items, (size_t)*count, sizeof **items);
    scanner->open = &(*items)[(*count)++];
    *scanner->open = (Element){.name = name, .origin = origin_of(scanner)};
  }
}

static void note_child(Scanner *scanner, const char *tag, const char **attributes) {
  if (strcmp(tag, "parent") == 0)
    scanner->open->parent = attribute_of(scanner, attributes, "link");
  else if (strcmp(tag, "child") == 0)
    scanner->open->child = attribute_of(scanner, attributes, "link");
  else if (strcmp(tag, "collision") == 0 && ++scanner->shapes > MAX_URDF_SHAPES)
    STOP(scanner, "<collision>: the robot is over the limit of %d shapes", MAX_URDF_SHAPES);
}

static bool has_substitution(const char **attributes) {
  for (; *attributes; attributes += 2)
    if (strstr(attributes[1], "${") || strstr(attributes[1], "$("))
      return true;
  return false;
}

/* Whether the given name is one of `names`, which end with NULL. */
static bool is_among(Spelling *spelling, const char *const *names) {
  for (; *names; names++)
    spelling_offer(spelling, *names);
  return spelling->closest && strcmp(spelling->closest, spelling->given) == 0;
}

static const Form *form_of(const char *tag) {
  for (int i = 0; i < COUNT_OF(forms); i++)
    if (strcmp(forms[i].tag, tag) == 0)
      return &forms[i];
  return NULL;
}

/* Whether it has an `xyz` or an `rpy` other than zero. */
static bool gives_pose(const char **attributes) {
  for (; *attributes; attributes += 2)
    if ((strcmp(attributes[0], "xyz") == 0 || strcmp(attributes[0], "rpy") == 0) &&
        strpbrk(attributes[1], "123456789"))
      return true;
  return false;
}

/* Any other attribute of an <origin> would be a part of its pose, unless it has a namespace. */
static void check_attributes(Scanner *scanner, const Form *form, const char **attributes) {
  for (; *attributes && scanner->status == OK; attributes += 2) {
    Spelling spelling = {.given = *attributes};
    if (is_among(&spelling, form->attributes) || strchr(*attributes, ':'))
      continue;
    if (spelling_is_close(&spelling) || strcmp(form->tag, "origin") == 0) {
      STOP(scanner, "<%s>: unknown attribute '%.80s'", form->tag, *attributes);
      spelling_advise(&spelling, scanner->error);
    }
  }
}

/* Refuses a name that looks like a slip, and a pose that would be passed over. */
static void check_spelling(Scanner *scanner, const char *tag, const char **attributes) {
  const Form *parent = scanner->forms[scanner->depth - 1];
  Spelling spelling = {.given = tag};
  const bool is_known = scanner->depth == 1 || (parent && is_among(&spelling, parent->children));
  const Form *form = scanner->forms[scanner->depth] = is_known ? form_of(tag) : NULL;
  if (form) {
    check_attributes(scanner, form, attributes);
  } else if (parent && !is_known && (spelling_is_close(&spelling) || gives_pose(attributes))) {
    STOP(scanner, "<%s>: it takes no <%.80s>", parent->tag, tag);
    spelling_advise(&spelling, scanner->error);
  }
}

static void start_tag(void *data, const char *tag, const char **attributes) {
  Scanner *scanner = data;
  Outline *outline = scanner->outline;
  const int depth = ++scanner->depth;
  const bool is_link = strcmp(tag, "link") == 0;
  const bool is_read = depth == 2 ? is_link || strcmp(tag, "joint") == 0 : strcmp(tag, "visual") != 0;
  if (strncmp(tag, "xacro:", strlen("xacro:")) == 0 ||
      (is_read && !scanner->skipped_depth && has_substitution(attributes))) {
    STOP(scanner, "<%.80s>: this is a xacro file; " EXPAND, tag);
  } else if (depth == 1 && strcmp(tag, "robot") != 0) {
    STOP(scanner, "<%.80s>: a URDF file starts with <robot>; convert this one to URDF", tag);
  } else if (depth > MAX_DEPTH) {
    STOP(scanner, "<%.80s>: elements are nested over the limit of %d deep", tag, MAX_DEPTH);
  } else if (!scanner->skipped_depth && !is_read) {
    scanner->skipped_depth = depth;
    scanner->skipped_start = (size_t)XML_GetCurrentByteIndex(scanner->parser);
  } else if (!scanner->skipped_depth && depth == 2) {
    open_element(scanner, tag, attributes, is_link ? &outline->links : &outline->joints,
                 is_link ? &outline->link_count : &outline->joint_count);
  } else if (!scanner->skipped_depth && depth == 3) {
    note_child(scanner, tag, attributes);
  }
  if (scanner->status == OK && !scanner->skipped_depth)
    check_spelling(scanner, tag, attributes);
}

static void end_tag(void *data, const char *tag) {
  (void)tag;
  Scanner *scanner = data;
  const size_t end =
      (size_t)(XML_GetCurrentByteIndex(scanner->parser) + XML_GetCurrentByteCount(scanner->parser));
  if (scanner->depth == scanner->skipped_depth) {
    memset(scanner->outline->text + scanner->skipped_start, ' ', end - scanner->skipped_start);
    scanner->skipped_depth = 0;
  }
  scanner->depth--;
}

static void refuse_doctype(void *data, const char *name, const char *system, const char *public,
                           int has_subset) {
  (void)name;
  Scanner *scanner = data;
  if (system || public || has_subset)
    STOP(scanner,
         "<!DOCTYPE>: no entity is expanded and no other file is fetched; write their values in place");
}

Status read_outline(const Input *input, Pool *pool, Outline *outline, Error *error) {
  if (input->size > MAX_URDF_BYTES)
    return FAIL(error, BAD_INPUT, "%.400s: it is over the limit of %d MiB", input->path,
                MAX_URDF_BYTES >> 20);
  Input text = *input;
  TRY(decode_mesh_text(&text, pool, error));
  const size_t blanks =
      strspn(text.bytes, " \t\r\n"); /* XML allows none before its declaration, but ROS does */
  *outline = (Outline){.text = memcpy(POOL_NEW(pool, char, text.size + 1), text.bytes, text.size)};
  for (char *at = outline->text; *at; at++)
    *at = *at & 0x80 ? '_' : *at; /* whatever the encoding: only remarks and names have such letters */
  const char *declared =
      strncmp(text.bytes + blanks, "<?xml", strlen("<?xml")) ? NULL : strstr(text.bytes, "?>");
  for (size_t at = blanks; declared && at < (size_t)(declared - text.bytes) + 2; at++)
    outline->text[at] = text.bytes[at] == '\n' ? '\n' : ' ';
  Scanner scanner = {XML_ParserCreate("UTF-8"), input, pool, outline, .error = error};
  if (!scanner.parser)
    return FAIL(error, MACHINE_FAULT, "out of host memory");
  XML_SetUserData(scanner.parser, &scanner);
  XML_SetElementHandler(scanner.parser, start_tag, end_tag);
  XML_SetStartDoctypeDeclHandler(scanner.parser, refuse_doctype);
  const char *whole = memcpy(POOL_NEW(pool, char, text.size + 1), outline->text, text.size);
  if (XML_Parse(scanner.parser, whole, (int)text.size, XML_TRUE) != XML_STATUS_OK && scanner.status == OK)
    scanner.status =
        FAIL_AT(error, origin_of(&scanner), "its XML is broken: %s; correct it here, or just before",
                XML_ErrorString(XML_GetErrorCode(scanner.parser)));
  XML_ParserFree(scanner.parser);
  return scanner.status;
}
