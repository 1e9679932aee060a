// SPDX-License-Identifier: GPL-2.0-only
/* Claiming channels, on the administrator's word and on no other. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/ctype.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "channel/bind.h"
#include "compat.h"

#define SEPARATORS " ,\t\r\n"

/* A charp parameter ends at 1,024 bytes, which is about 40 channels. */
static char channels[MEMDMA_MAX_CHANNELS * MEMDMA_NAME_SIZE];
module_param_string(channels, channels, sizeof(channels), 0444);
MODULE_PARM_DESC(channels, "Channels to bind: CHANNEL[,OPTION=VALUE]...[;...]");

static DEFINE_MUTEX(memdma_bind_lock);
static LIST_HEAD(bound_channels);
/* A load that fails frees the module even under an open file, so nodes come after. */
static bool loaded;

static struct memdma_channel *find_node(const char *name)
{
	struct memdma_channel *channel;

	lockdep_assert_held(&memdma_bind_lock);
	list_for_each_entry(channel, &bound_channels, bound_node)
		if (!strcmp(name, dev_name(&channel->dev)))
			return channel;
	return NULL;
}

/* By either name of the dma_chan. */
static struct memdma_channel *find_chan(const char *name)
{
	struct memdma_channel *channel;

	lockdep_assert_held(&memdma_bind_lock);
	list_for_each_entry(channel, &bound_channels, bound_node) {
		struct memdma_names names = memdma_link_names(&channel->link);

		if (memdma_names_include(&names, name))
			return channel;
	}
	return NULL;
}

static int check_name(const char *name)
{
	if (!isalnum(name[0]) || strlen(name) >= MEMDMA_NAME_SIZE)
		return -EINVAL;
	for (const char *c = name; *c; c++)
		if (!isascii(*c) || (!isalnum(*c) && !strchr("+-.:@_", *c)))
			return -EINVAL;
	/* Channels share a sysfs folder with these two files. */
	if (!strcmp(name, "bind") || !strcmp(name, "unbind"))
		return -EEXIST;
	return find_node(name) ? -EEXIST : 0;
}

static void unbind_locked(struct memdma_channel *channel)
{
	lockdep_assert_held(&memdma_bind_lock);
	list_del(&channel->bound_node);
	memdma_channel_destroy(channel);
}

static int publish_or_unbind(struct memdma_channel *channel)
{
	int ret = memdma_channel_publish(channel);

	if (ret) {
		dev_err(&channel->dev, "cannot add the node: %pe\n",
			ERR_PTR(ret));
		unbind_locked(channel);
	}
	return ret;
}

static int bind_locked(struct dma_chan *chan,
		       const struct memdma_config *config)
{
	struct memdma_channel *channel;
	struct memdma_names names;
	int ret;

	lockdep_assert_held(&memdma_bind_lock);
	memdma_names_of(chan, &names);
	ret = check_name(config->name ?: names.stable);
	if (ret) {
		dma_release_channel(chan);
		return ret;
	}

	channel = memdma_channel_create(chan, config);
	if (IS_ERR(channel))
		return PTR_ERR(channel);
	list_add_tail(&channel->bound_node, &bound_channels);
	return loaded ? publish_or_unbind(channel) : 0;
}

int memdma_bind(struct dma_chan *chan, const struct memdma_config *config)
{
	int ret;

	mutex_lock(&memdma_bind_lock);
	ret = bind_locked(chan, config);
	mutex_unlock(&memdma_bind_lock);
	return ret;
}

void memdma_unbind_owned(struct device *owner)
{
	struct memdma_channel *channel, *next;

	mutex_lock(&memdma_bind_lock);
	list_for_each_entry_safe(channel, next, &bound_channels, bound_node)
		if (channel->owner == owner)
			unbind_locked(channel);
	mutex_unlock(&memdma_bind_lock);
}

static int parse_option(struct memdma_config *config, char *value)
{
	const char *key = strsep(&value, "=");

	if (!value)
		return -EINVAL;
	if (!strcmp(key, "name")) {
		config->name = value;
		return 0;
	}
	if (!strcmp(key, "direction")) {
		int kind = sysfs_match_string(memdma_kind_names, value);

		if (kind < 0)
			return kind;
		config->kind = kind;
		return 0;
	}
	return memdma_limit_parse(&config->limits, key, value,
				  MEMDMA_FROM_OPTION);
}

static char *next_word(char **text)
{
	char *word;

	do {
		word = strsep(text, SEPARATORS);
	} while (word && !*word);
	return word;
}

static int request_and_bind(char *name, struct memdma_config config)
{
	struct memdma_names names;
	struct dma_chan *chan;

	lockdep_assert_held(&memdma_bind_lock);
	if (find_chan(name))
		return -EBUSY;
	chan = memdma_request_named(name);
	if (!chan)
		return -ENODEV;

	/* Programs know the node of such a binding by a name with no rank. */
	memdma_names_of(chan, &names);
	if (!config.name && !strcmp(name, names.dma) &&
	    !find_node(names.unranked))
		config.name = names.unranked;
	return bind_locked(chan, &config);
}

/* @text is "CHANNEL [OPTION=VALUE]...", and is cut up in place. */
static int bind_from_text(char *text)
{
	char *name = next_word(&text), *option;
	struct memdma_config config;
	int ret;

	if (!name)
		return -EINVAL;
	memdma_config_init(&config);
	while ((option = next_word(&text)))
		if (parse_option(&config, option))
			return -EINVAL;

	mutex_lock(&memdma_bind_lock);
	ret = request_and_bind(name, config);
	mutex_unlock(&memdma_bind_lock);
	return ret;
}

static int unbind_from_text(char *text)
{
	const char *name = strim(text);
	struct memdma_channel *channel;
	int ret = 0;

	mutex_lock(&memdma_bind_lock);
	channel = find_node(name) ?: find_chan(name);
	if (!channel)
		ret = -ENODEV;
	/* It could not be given back, and nobody could reset it any more. */
	else if (memdma_channel_state(channel) == MEMDMA_STATE_DEAD)
		ret = -EBUSY;
	else
		unbind_locked(channel);
	mutex_unlock(&memdma_bind_lock);
	return ret;
}

static ssize_t store(int (*action)(char *text), const char *buf, size_t count)
{
	char *text = kmemdup_nul(buf, count, GFP_KERNEL);
	int ret;

	if (!text)
		return -ENOMEM;
	ret = action(text);
	kfree(text);
	return ret ?: count;
}

static ssize_t bind_store(MEMDMA_CLASS_CONST struct class *class,
			  MEMDMA_CLASS_CONST struct class_attribute *attr,
			  const char *buf, size_t count)
{
	return store(bind_from_text, buf, count);
}
static CLASS_ATTR_WO(bind);

static ssize_t unbind_store(MEMDMA_CLASS_CONST struct class *class,
			    MEMDMA_CLASS_CONST struct class_attribute *attr,
			    const char *buf, size_t count)
{
	return store(unbind_from_text, buf, count);
}
static CLASS_ATTR_WO(unbind);

static int bind_from_parameter(void)
{
	char *copy = kstrdup(channels, GFP_KERNEL), *rest = copy, *text;
	int ret = 0;

	if (!copy)
		return -ENOMEM;
	while (!ret && (text = strsep(&rest, ";"))) {
		text += strspn(text, SEPARATORS);
		if (*text)
			ret = bind_from_text(text);
		if (ret)
			pr_err("cannot bind %s: %pe\n", text, ERR_PTR(ret));
		/* A driver that is built in cannot be loaded a second time. */
		if (!__is_defined(MODULE))
			ret = 0;
	}
	kfree(copy);
	return ret;
}

int memdma_bind_init(void)
{
	int ret;

	ret = class_create_file(&memdma_class, &class_attr_bind);
	if (ret)
		return ret;
	ret = class_create_file(&memdma_class, &class_attr_unbind);
	if (!ret)
		ret = bind_from_parameter();
	if (ret)
		memdma_bind_exit();
	return ret;
}

void memdma_bind_publish(void)
{
	struct memdma_channel *channel, *next;

	mutex_lock(&memdma_bind_lock);
	loaded = true;
	list_for_each_entry_safe(channel, next, &bound_channels, bound_node)
		publish_or_unbind(channel);
	mutex_unlock(&memdma_bind_lock);
}

void memdma_bind_exit(void)
{
	class_remove_file(&memdma_class, &class_attr_bind);
	class_remove_file(&memdma_class, &class_attr_unbind);
	memdma_unbind_owned(NULL);
}
