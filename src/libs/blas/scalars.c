#include "libs/blas/scalars.h"

static bool has_scales_to_fold(const struct product *product, const struct plan *plan)
{
    return plan->folds_scales && (product->extras.scales[A] || product->extras.scales[B]);
}

int64_t scalars_bytes(const struct product *product, const struct plan *plan, bool cuts_k)
{
    bool needed =
        has_scales_to_fold(product, plan) ||
        (product->scalars_on_device && (cuts_k || plan->scale_type != product->scale_type));
    return needed ? SCALARS * (int64_t)sizeof(struct element) : 0;
}

static void convert_on_host(const struct product *product, struct scalars *scalars)
{
    for (int i = ALPHA; i <= BETA; i++) {
        double parts[2] = {0};
        if (scalars->type == product->scale_type && !scalars->on_device)
            continue;
        element_read(product->scale_type, scalars->addresses[i], parts);
        scalars->on_host[i] = element_of(scalars->type, parts[0], parts[1]);
        scalars->addresses[i] = &scalars->on_host[i];
    }
}

static struct matrix slot(const struct scalars *scalars, int which)
{
    return matrix_of((const struct element *)scalars->on_device + which, scalars->type, 1);
}

static void convert_on_device(struct repair *repair, const struct product *product,
                              const struct plan *plan, struct scalars *scalars)
{
    for (int i = ALPHA; i < SCALARS; i++) {
        if (product->scalars_on_device && i != ONE)
            copy_whole(repair, slot(scalars, i),
                       matrix_of(scalars->addresses[i], product->scale_type, 1), 1, 1);
        else
            fill_matrix(repair, slot(scalars, i), 1, 1, scalars->on_host[i]);
        scalars->addresses[i] = (const void *)slot(scalars, i).address;
    }
    struct matrix_copy scaling = whole_copy(slot(scalars, ALPHA), slot(scalars, ALPHA), 1, 1);
    for (int i = A; i <= B && plan->folds_scales; i++)
        if ((scaling.factor = product->extras.scales[i]))
            copy_matrix(repair, &scaling);
}

void scalars_prepare(struct repair *repair, const struct product *product, const struct plan *plan,
                     struct scalars *scalars)
{
    scalars->type = plan->scale_type;
    scalars->device_mode = product->scalars_on_device || has_scales_to_fold(product, plan);
    scalars->on_host[ONE] = element_of(plan->scale_type, 1, 0);
    scalars->addresses[ALPHA] = product->alpha;
    scalars->addresses[BETA] = product->beta;
    scalars->addresses[ONE] = &scalars->on_host[ONE];
    if (!product->scalars_on_device && !product->only_asks)
        convert_on_host(product, scalars);
    if (scalars->on_device)
        convert_on_device(repair, product, plan, scalars);
}

void scalars_apply(const struct scalars *scalars, bool adds_to_earlier, struct product *piece)
{
    piece->scale_type = scalars->type;
    piece->scalars_on_device = scalars->device_mode;
    piece->alpha = scalars->addresses[ALPHA];
    piece->beta = scalars->addresses[adds_to_earlier ? ONE : BETA];
}
