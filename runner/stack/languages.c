#ifdef CALLCOST_LINUX

#include "stack/languages.h"

#include "stack/author.h"
#include "stack/bash/reader.h"
#include "stack/java/reader.h"
#include "stack/node/reader.h"
#include "stack/php/reader.h"
#include "stack/python/reader.h"
#include "stack/ruby/reader.h"

static const struct language *const languages[] = {
    &bash_language,   &java_language, &node_language, &php_language,
    &python_language, &ruby_language, NULL,
};

const struct language *language_in(struct object *object)
{
    for (size_t i = 0; !object->sought_language && !object->language && languages[i]; i++)
        if (object_defines(object, languages[i]->symbol))
            object->language = languages[i];
    if (object->language && !object->sought_language)
        author_learn_runtime(object);
    object->sought_language = true;
    return object->language;
}

#endif
